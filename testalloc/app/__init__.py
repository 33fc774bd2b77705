"""`testalloc app`: the library's three main uses as pages in a browser. Start with `page.py`.

Nothing is imported here, so that a process which only runs a job does not load Shiny.
"""
