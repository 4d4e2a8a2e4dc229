"""Made-up answers that show the survey's layout."""

SAMPLE_SURVEY = """\
customer,design,preview,first,second,third
1,Boat,no,Satin,Chain,Sequin
1,Boat,yes,Sequin,Satin,Chain
1,Star,no,Satin,Chenille,Chain
1,Star,yes,Sequin,Chenille,Satin
2,Boat,no,Chain,Satin,Chenille
2,Boat,yes,Satin,Sequin,Chain
2,Star,no,Chain,Satin,Sequin
2,Star,yes,Sequin,Satin,Chain
3,Boat,no,Satin,Chenille,Chain
3,Boat,yes,Satin,Chenille,Sequin
3,Star,no,Chenille,Chain,Satin
3,Star,yes,Chenille,Sequin,Chain
"""
