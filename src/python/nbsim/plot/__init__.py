"""nbsim plot: movies, pictures and charts, drawn without a display by Matplotlib, and in 3D by VTK."""
