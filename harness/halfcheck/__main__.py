from halfcheck._cli import main

main()
