"""Words and draws assessments: tables, RiskAssessments, the card and the summary page."""
