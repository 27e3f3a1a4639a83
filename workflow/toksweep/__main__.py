from toksweep.cli import main

raise SystemExit(main())
