from literality.cli import main

main(prog_name="literality")
