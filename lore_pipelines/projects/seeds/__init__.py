"""Reading, writing and importing the seed file, in which a person turns Project Candidates into Projects."""
