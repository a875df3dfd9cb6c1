"""The compiled part of SARSA. It has a folder of its own because its source keys its cache."""
