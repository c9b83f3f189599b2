id: neighbours
outcome: {description: Impaired now, column: impaired, event: 1}
inputs:
  "x*": {type: number}
learners: [{knn: {neighbours: 10}}]
validation: {repeats: 1}
allow: {training_rows: The cohort is simulated.}
data: {source: A simulated cohort., simulated: true}
