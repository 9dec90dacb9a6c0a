"""The plots of report.html that several kinds of operation share. These import matplotlib."""
