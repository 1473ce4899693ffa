"""The loops of a program as it ran: trips from gcov, work and traffic."""
