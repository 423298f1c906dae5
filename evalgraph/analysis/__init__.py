"""The tables that commands, methods and the report show. A module is named after its command."""
