from searchbench.cli import main

main()
