"""What to do next: changes that need no retraining, what each kind of error is worth, and how many texts it takes."""
