"""nbsim plot: movies, pictures and charts, drawn by Matplotlib without a display."""
