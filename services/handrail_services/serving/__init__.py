"""What every service needs in order to answer calls."""
