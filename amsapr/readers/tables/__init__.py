"""From text, frames and sheets to columns, with no thought yet of what they are for."""
