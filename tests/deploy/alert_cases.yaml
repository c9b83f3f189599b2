rule_files: [../../deploy/alerts.yaml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      # Trained on half and half. `shifted` now sees 90 and 10, `alike` the same halves but often no value,
      # and `few` is shifted but has too few patients to tell.
      - {series: 'dementia_risk_training_share{model="m",version="1",input="shifted",bin="a"}', values: 0.5x180}
      - {series: 'dementia_risk_training_share{model="m",version="1",input="shifted",bin="b"}', values: 0.5x180}
      - {series: 'dementia_risk_population_total{model="m",version="1",input="shifted",bin="a"}', values: 0+18x180}
      - {series: 'dementia_risk_population_total{model="m",version="1",input="shifted",bin="b"}', values: 0+2x180}
      - {series: 'dementia_risk_training_share{model="m",version="1",input="alike",bin="a"}', values: 0.5x180}
      - {series: 'dementia_risk_training_share{model="m",version="1",input="alike",bin="b"}', values: 0.5x180}
      - {series: 'dementia_risk_training_share{model="m",version="1",input="alike",bin="missing"}', values: 0x180}
      - {series: 'dementia_risk_population_total{model="m",version="1",input="alike",bin="a"}', values: 0+10x180}
      - {series: 'dementia_risk_population_total{model="m",version="1",input="alike",bin="b"}', values: 0+10x180}
      - {series: 'dementia_risk_population_total{model="m",version="1",input="alike",bin="missing"}', values: 0+50x180}
      - {series: 'dementia_risk_training_share{model="m",version="1",input="few",bin="a"}', values: 0.5x180}
      - {series: 'dementia_risk_training_share{model="m",version="1",input="few",bin="b"}', values: 0.5x180}
      - {series: 'dementia_risk_population_total{model="m",version="1",input="few",bin="a"}', values: 0+1x180}
      - {series: 'dementia_risk_population_total{model="m",version="1",input="few",bin="b"}', values: 0x180}
    promql_expr_test:
      - expr: round(dementia_risk:population:distance * 100)
        eval_time: 3h
        exp_samples:
          - {labels: '{model="m",version="1",input="shifted"}', value: 40}
          - {labels: '{model="m",version="1",input="alike"}', value: 0}
      - expr: count by (input) (ALERTS{alertname="DementiaRiskPopulationShift",alertstate="firing"})
        eval_time: 3h
        exp_samples: [{labels: '{input="shifted"}', value: 1}]

  - name: healthy, then everything goes wrong after half an hour
    interval: 1m
    input_series:
      - {series: 'up{job="dementia-risk"}', values: 1x30 0x40}
      - {series: dementia_risk_faults_total, values: 0x30 0+1x40}
      - {series: dementia_risk_audit_failures_total, values: 0x30 1x40}
      - {series: dementia_risk_lost_log_lines_total, values: 0x30 0+100x40}
      - {series: dementia_risk_refused_reloads_total, values: 0x30 1x40}
      - {series: 'dementia_risk_requests_total{status="503"}', values: 0x30 0+5x40}
      - {series: 'dementia_risk_request_duration_seconds_count{route="/cds-services/dementia-risk"}', values: 0+10x71}
      - {series: 'dementia_risk_request_duration_seconds_bucket{route="/cds-services/dementia-risk",le="0.5"}', values: 0+10x30 305+5x40}
      - {series: 'dementia_risk_hook_calls_total{outcome="no_card"}', values: 0+10x71}
      - {series: 'dementia_risk_hook_calls_total{outcome="chart_incomplete"}', values: 0x30 0+10x40}
      - {series: 'dementia_risk_results_total{model="m",status="scored"}', values: 0+10x71}
      - {series: 'dementia_risk_results_total{model="m",status="invalid"}', values: 0x30 0+10x40}
      - {series: 'dementia_risk_model_workers{model="m",version="1"}', values: 2x71}
      - {series: 'dementia_risk_model_workers{model="m",version="2"}', values: 0x30 2x40}
    promql_expr_test:
      - {expr: count(ALERTS), eval_time: 29m, exp_samples: []}
      - expr: count(ALERTS{alertstate="firing"})
        eval_time: 70m
        exp_samples: [{labels: "{}", value: 10}]
      - expr: count(ALERTS{alertname="DementiaRiskLogLinesLost",alertstate="firing"})
        eval_time: 33m
        exp_samples: [{labels: "{}", value: 1}]
