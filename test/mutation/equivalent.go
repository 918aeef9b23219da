package main

// equivalents lists the survivors that are accepted. Copy both lines from the report.
var equivalents = []equivalent{}
