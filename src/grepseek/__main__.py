from grepseek.cli.main import main

raise SystemExit(main())
