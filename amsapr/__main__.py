from amsapr.cli import main

main()
