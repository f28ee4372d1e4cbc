from reef_lsp.cli.main import main

main()
