# Prometheus rules. They expect the scrape job to be named dementia-risk.
groups:
  - name: dementia-risk-service
    rules:
      - alert: DementiaRiskDown
        expr: absent(up{job="dementia-risk"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations: {summary: No instance of dementia-risk answers.}

      - alert: DementiaRiskErrors
        expr: sum(rate(dementia_risk_faults_total[10m])) > 0
        labels: {severity: critical}
        annotations: {summary: Requests are failing. Look for `fault` in the log.}

      - alert: DementiaRiskOverloaded
        expr: sum(rate(dementia_risk_requests_total{status="503"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Requests are being turned away. Add instances, or check the FHIR server."}

      - alert: DementiaRiskSlowCards
        # CDS Hooks asks for an answer within about half a second.
        expr: >
          sum(rate(dementia_risk_request_duration_seconds_bucket{route="/cds-services/dementia-risk", le="0.5"}[10m]))
          / sum(rate(dementia_risk_request_duration_seconds_count{route="/cds-services/dementia-risk"}[10m])) < 0.9
        for: 10m
        labels: {severity: warning}
        annotations: {summary: Over a tenth of hook calls take more than half a second.}

      - alert: DementiaRiskChartsIncomplete
        expr: >
          sum(rate(dementia_risk_hook_calls_total{outcome="chart_incomplete"}[30m]))
          / sum(rate(dementia_risk_hook_calls_total[30m])) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations: {summary: Over a tenth of hook calls get no assessment because the chart is incomplete.}

      - alert: DementiaRiskReloadRefused
        expr: increase(dementia_risk_refused_reloads_total[1h]) > 0
        labels: {severity: warning}
        annotations: {summary: A reload was refused and the old models still serve. The log names the cause.}

      - alert: DementiaRiskAuditFailing
        expr: sum(increase(dementia_risk_audit_failures_total[1h])) > 0
        labels: {severity: critical}
        annotations: {summary: Answers are missing from the audit file. Check its disk and its permissions.}

      - alert: DementiaRiskLogLinesLost
        expr: sum(increase(dementia_risk_lost_log_lines_total[15m])) > 0
        labels: {severity: warning}
        annotations: {summary: "Log lines are being dropped. Check the log's collector, or its disk."}

      - alert: DementiaRiskMixedVersions
        expr: count by (model) (sum by (model, version) (dementia_risk_model_workers) > 0) > 1
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Instances serve different versions of {{ $labels.model }}."}

  - name: dementia-risk-population
    rules:
      - alert: DementiaRiskInvalidInputs
        expr: >
          sum by (model) (increase(dementia_risk_results_total{status="invalid"}[1h])) > 20
          and sum by (model) (rate(dementia_risk_results_total{status="invalid"}[1h]))
          / sum by (model) (rate(dementia_risk_results_total[1h])) > 0.1
        labels: {severity: warning}
        annotations: {summary: "Over a tenth of the records for {{ $labels.model }} are invalid. Has a feed changed?"}

      # Both sides leave out `missing`: a caller who omits an optional input has not changed the population.
      - record: dementia_risk:population:day
        expr: sum by (model, version, input, bin) (increase(dementia_risk_population_total{bin!="missing"}[1d]))

      - record: dementia_risk:training_share:given
        expr: max by (model, version, input, bin) (dementia_risk_training_share{bin!="missing"})

      # Total variation distance: the share of patients who would have to change bin to match training.
      # Chance alone gives about 0.05 with 500 patients in ten bins, so fewer are not judged.
      - record: dementia_risk:population:distance
        expr: >
          sum without (bin) (abs(
            dementia_risk:population:day
              / ignoring (bin) group_left () (sum without (bin) (dementia_risk:population:day) >= 500)
            - dementia_risk:training_share:given
              / ignoring (bin) group_left sum without (bin) (dementia_risk:training_share:given)
          )) / 2

      - alert: DementiaRiskPopulationShift
        expr: dementia_risk:population:distance > 0.25
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.input }} differs from the training population of {{ $labels.model }}."
          description: Check units and coding. If the patients really differ, validate or recalibrate the model.
