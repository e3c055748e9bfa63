from casper_cli.main import main

main()
