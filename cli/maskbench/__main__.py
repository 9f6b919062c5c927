from maskbench.main import main

main()
