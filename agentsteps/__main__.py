from agentsteps.cli import main

main()
