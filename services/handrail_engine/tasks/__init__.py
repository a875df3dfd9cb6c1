"""The Gymnasium environments that `import handrail_engine` registers."""
