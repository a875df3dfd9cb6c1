from handrail_cli.main import main

main()
