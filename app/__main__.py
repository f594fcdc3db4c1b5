from mediastance.app.cli import main

main()
