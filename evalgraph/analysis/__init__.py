"""The tables that commands, methods and the report show, each made from a trial."""
