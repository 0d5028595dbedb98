"""The structure of windows, read over AT-SPI."""
