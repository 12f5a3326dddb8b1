"""Groups of recordings: what is measured of each, how the groups are tested, and their report.

    activity, graphs → measures → matching → significance → result → figures, report

`workflows.batch` runs the recordings, and `refitting` analyses their matched copies.
"""
