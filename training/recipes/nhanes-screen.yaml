# Trains on the table that nhanes_screen.py derives.
id: nhanes-screen
title: Interview screen for low cognitive test performance
question: Low cognitive test performance now
weight: WTMEC2YR
outcome: {description: Low cognitive test performance now, column: low_performance, event: true}
population:
  description: People aged 60 and over who live at home, can answer for themselves and have no known dementia.
  excludes: [dementia]
keep_coding: false
inputs:
  age: {column: RIDAGEYR, supported: [60, 120], cap: [60, 80], monotone: increasing}
  sex: {column: RIAGENDR, map: {1: male, 2: female}}
  education_years:
    column: DMDEDUC2
    # The survey records five levels; each stands here as its usual number of years.
    map: {1: 6, 2: 10, 3: 12, 4: 14, 5: 16}
    missing_codes: [7, 9]
    cap: [6, 16]
    monotone: decreasing
  memory_complaint:
    help: Confusion or memory loss that is getting worse or limits daily life, or mild cognitive impairment.
  difficulty_managing_money:
    type: boolean
    label: Difficulty managing money
    help: Any difficulty alone because of health, or does not do it.
    column: PFQ061A
    map: &difficulty {1: false, 2: true, 3: true, 4: true, 5: true}
    missing_codes: [7, 9]
  difficulty_preparing_meals:
    type: boolean
    label: Difficulty preparing meals
    help: Any difficulty alone because of health, or does not do it.
    column: PFQ061G
    map: *difficulty
    missing_codes: [7, 9]
  leisure_exercise:
    type: boolean
    label: Exercises in leisure time
    help: Any sport, brisk walking or the like for ten minutes at a time in a typical week.
  stroke:
    {type: boolean, label: Ever had a stroke, column: MCQ160F, map: {1: true, 2: false}, missing_codes: [7, 9]}
  diabetes: {column: DIQ010, map: {1: true, 2: false, 3: false}, missing_codes: [7, 9]}
  phq2:
    type: integer
    label: PHQ-2
    help: Little interest plus low mood in the past two weeks, each from 0 (not at all) to 3 (nearly every day).
    valid: [0, 6]
    optional: true
    monotone: increasing
  dementia: {column: dementia_drug, role: eligibility, optional: true}
subgroups: [ethnicity, education]
bands:
  raised: {risk: 0.05, reason: "Offer testing: at this chance, at most twenty people are tested for each low score found."}
  high: {risk: 0.20, reason: "Test first: at this chance, at most five people are tested for each low score found."}
cautions:
  - This is the chance of a low score on three cognitive tests today, for choosing who is offered testing. It is not a diagnosis and says nothing of the future.
  - Test scores depend on schooling and language, and the screen misses more low scorers in some educational and ethnic groups than in others.
limits:
  - Low performance is the lowest tenth of the sample on the mean z-score of word recall, animal fluency and digit symbol. The survey has no diagnoses.
  - Only people who finished all three tests are included, which leaves out many of the most impaired.
  - The survey records every age from 80 as 80, so older patients are scored as that group. Education counts from 6 to 16 years.
  - United States, 2011 to 2014; internal validation only. Intervals use the survey's weights but not its clusters, so they are somewhat narrow.
data:
  source: US National Center for Health Statistics, National Health and Nutrition Examination Survey 2011-2014.
  terms: US federal public-use data, for statistical reporting and analysis only.
