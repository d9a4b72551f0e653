"""Reading and writing: audio, frames, tables, archives, model files and output folders."""
