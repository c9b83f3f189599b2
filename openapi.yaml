info:
  description: Calibrated, explained dementia risk. Decision support, not a diagnosis.
  title: Dementia Risk
  version: 0.2.0
security:
- bearer: []
- {}
paths:
  /v1/models:
    get:
      operationId: listModels
      summary: List the models.
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                type: object
                properties:
                  models:
                    type: array
                    items:
                      $ref: '#/components/schemas/Manifest'
                  patient_inputs:
                    type: array
                    items:
                      $ref: '#/components/schemas/Input'
                  form:
                    $ref: '#/components/schemas/Layout'
                required:
                - models
                - patient_inputs
                - form
                additionalProperties: false
        '401':
          $ref: '#/components/responses/401'
        '503':
          $ref: '#/components/responses/503'
  /v1/models/{id}:
    get:
      operationId: getModel
      summary: Get a model's manifest.
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          enum:
          - age-sex
          - caide
          - caide-apoe
          - nhanes-screen
          - paquid-10y
          - paquid-5y
          - paquid-mmse-10y
          - paquid-mmse-5y
          - thin
          - ukbdrs
          - ukbdrs-apoe
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Manifest'
        '401':
          $ref: '#/components/responses/401'
        '404':
          $ref: '#/components/responses/404'
        '503':
          $ref: '#/components/responses/503'
  /v1/models/{id}/report:
    get:
      operationId: getReport
      summary: Get a model's report.
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          enum:
          - age-sex
          - caide
          - caide-apoe
          - nhanes-screen
          - paquid-10y
          - paquid-5y
          - paquid-mmse-10y
          - paquid-mmse-5y
          - thin
          - ukbdrs
          - ukbdrs-apoe
      responses:
        '200':
          description: The answer.
          content:
            text/html:
              schema:
                type: string
        '401':
          $ref: '#/components/responses/401'
        '404':
          $ref: '#/components/responses/404'
        '503':
          $ref: '#/components/responses/503'
  /v1/models/{id}/score:
    post:
      operationId: score
      summary: Score one record.
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          enum:
          - age-sex
          - caide
          - caide-apoe
          - nhanes-screen
          - paquid-10y
          - paquid-5y
          - paquid-mmse-10y
          - paquid-mmse-5y
          - thin
          - ukbdrs
          - ukbdrs-apoe
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RecordResult'
        '400':
          $ref: '#/components/responses/400'
        '401':
          $ref: '#/components/responses/401'
        '404':
          $ref: '#/components/responses/404'
        '408':
          $ref: '#/components/responses/408'
        '413':
          $ref: '#/components/responses/413'
        '415':
          $ref: '#/components/responses/415'
        '422':
          $ref: '#/components/responses/422'
        '503':
          $ref: '#/components/responses/503'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Record'
  /v1/models/{id}/batch:
    post:
      operationId: scoreBatch
      summary: Score records or a file. Each row gets its own status; a file's answer follows Accept.
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          enum:
          - age-sex
          - caide
          - caide-apoe
          - nhanes-screen
          - paquid-10y
          - paquid-5y
          - paquid-mmse-10y
          - paquid-mmse-5y
          - thin
          - ukbdrs
          - ukbdrs-apoe
      - in: query
        name: sheet
        description: The sheet to read, if a workbook has several tables.
        schema:
          type: string
        required: false
      - in: query
        name: as_of
        description: 'The day on which a date of birth gives the age: YYYY-MM-DD, or else today.'
        schema:
          type: string
        required: false
      - in: query
        name: echo
        description: '`inputs` adds each row of a file, as it was read, to its JSON result.'
        schema:
          type: string
        required: false
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                type: object
                properties:
                  results:
                    type: array
                    items:
                      $ref: '#/components/schemas/RecordResult'
                  match:
                    $ref: '#/components/schemas/TableMatch'
                  ignored_columns:
                    type: array
                    items:
                      type: string
                required:
                - results
                additionalProperties: false
            text/csv:
              schema:
                type: string
            application/vnd.openxmlformats-officedocument.spreadsheetml.sheet:
              schema:
                type: string
                format: binary
        '400':
          $ref: '#/components/responses/400'
        '401':
          $ref: '#/components/responses/401'
        '404':
          $ref: '#/components/responses/404'
        '408':
          $ref: '#/components/responses/408'
        '413':
          $ref: '#/components/responses/413'
        '415':
          $ref: '#/components/responses/415'
        '422':
          $ref: '#/components/responses/422'
        '503':
          $ref: '#/components/responses/503'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Batch'
          text/csv:
            schema:
              type: string
          application/vnd.openxmlformats-officedocument.spreadsheetml.sheet:
            schema:
              type: string
              format: binary
          application/octet-stream:
            schema:
              type: string
              format: binary
          multipart/form-data:
            schema:
              type: object
              properties:
                file:
                  type: string
                  format: binary
                columns:
                  type: string
                  description: A column file, as YAML or JSON.
                corrections:
                  type: string
                  description: 'JSON, such as [{"row": 2, "input": "mmse", "text": "22"}].'
              required:
              - file
              additionalProperties: false
  /v1/models/age-sex/score:
    post:
      operationId: score-age-sex
      summary: 'Score one record: Average 5-year risk for age and sex.'
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RecordResult'
        '400':
          $ref: '#/components/responses/400'
        '401':
          $ref: '#/components/responses/401'
        '408':
          $ref: '#/components/responses/408'
        '413':
          $ref: '#/components/responses/413'
        '415':
          $ref: '#/components/responses/415'
        '422':
          $ref: '#/components/responses/422'
        '503':
          $ref: '#/components/responses/503'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
              - $ref: '#/components/schemas/Record'
              - properties:
                  inputs:
                    $ref: '#/components/schemas/Inputs-age-sex'
  /v1/models/caide/score:
    post:
      operationId: score-caide
      summary: 'Score one record: CAIDE midlife risk score.'
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RecordResult'
        '400':
          $ref: '#/components/responses/400'
        '401':
          $ref: '#/components/responses/401'
        '408':
          $ref: '#/components/responses/408'
        '413':
          $ref: '#/components/responses/413'
        '415':
          $ref: '#/components/responses/415'
        '422':
          $ref: '#/components/responses/422'
        '503':
          $ref: '#/components/responses/503'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
              - $ref: '#/components/schemas/Record'
              - properties:
                  inputs:
                    $ref: '#/components/schemas/Inputs-caide'
  /v1/models/caide-apoe/score:
    post:
      operationId: score-caide-apoe
      summary: 'Score one record: CAIDE midlife risk score with APOE.'
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RecordResult'
        '400':
          $ref: '#/components/responses/400'
        '401':
          $ref: '#/components/responses/401'
        '408':
          $ref: '#/components/responses/408'
        '413':
          $ref: '#/components/responses/413'
        '415':
          $ref: '#/components/responses/415'
        '422':
          $ref: '#/components/responses/422'
        '503':
          $ref: '#/components/responses/503'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
              - $ref: '#/components/schemas/Record'
              - properties:
                  inputs:
                    $ref: '#/components/schemas/Inputs-caide-apoe'
  /v1/models/nhanes-screen/score:
    post:
      operationId: score-nhanes-screen
      summary: 'Score one record: Interview screen for low cognitive test performance.'
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RecordResult'
        '400':
          $ref: '#/components/responses/400'
        '401':
          $ref: '#/components/responses/401'
        '408':
          $ref: '#/components/responses/408'
        '413':
          $ref: '#/components/responses/413'
        '415':
          $ref: '#/components/responses/415'
        '422':
          $ref: '#/components/responses/422'
        '503':
          $ref: '#/components/responses/503'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
              - $ref: '#/components/schemas/Record'
              - properties:
                  inputs:
                    $ref: '#/components/schemas/Inputs-nhanes-screen'
  /v1/models/paquid-10y/score:
    post:
      operationId: score-paquid-10y
      summary: 'Score one record: PAQUID 10-year risk from age, the MMSE and digit symbol score.'
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RecordResult'
        '400':
          $ref: '#/components/responses/400'
        '401':
          $ref: '#/components/responses/401'
        '408':
          $ref: '#/components/responses/408'
        '413':
          $ref: '#/components/responses/413'
        '415':
          $ref: '#/components/responses/415'
        '422':
          $ref: '#/components/responses/422'
        '503':
          $ref: '#/components/responses/503'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
              - $ref: '#/components/schemas/Record'
              - properties:
                  inputs:
                    $ref: '#/components/schemas/Inputs-paquid-10y'
  /v1/models/paquid-5y/score:
    post:
      operationId: score-paquid-5y
      summary: 'Score one record: PAQUID 5-year risk from age, the MMSE and digit symbol score.'
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RecordResult'
        '400':
          $ref: '#/components/responses/400'
        '401':
          $ref: '#/components/responses/401'
        '408':
          $ref: '#/components/responses/408'
        '413':
          $ref: '#/components/responses/413'
        '415':
          $ref: '#/components/responses/415'
        '422':
          $ref: '#/components/responses/422'
        '503':
          $ref: '#/components/responses/503'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
              - $ref: '#/components/schemas/Record'
              - properties:
                  inputs:
                    $ref: '#/components/schemas/Inputs-paquid-5y'
  /v1/models/paquid-mmse-10y/score:
    post:
      operationId: score-paquid-mmse-10y
      summary: 'Score one record: PAQUID 10-year risk from age and the MMSE.'
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RecordResult'
        '400':
          $ref: '#/components/responses/400'
        '401':
          $ref: '#/components/responses/401'
        '408':
          $ref: '#/components/responses/408'
        '413':
          $ref: '#/components/responses/413'
        '415':
          $ref: '#/components/responses/415'
        '422':
          $ref: '#/components/responses/422'
        '503':
          $ref: '#/components/responses/503'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
              - $ref: '#/components/schemas/Record'
              - properties:
                  inputs:
                    $ref: '#/components/schemas/Inputs-paquid-mmse-10y'
  /v1/models/paquid-mmse-5y/score:
    post:
      operationId: score-paquid-mmse-5y
      summary: 'Score one record: PAQUID 5-year risk from age and the MMSE.'
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RecordResult'
        '400':
          $ref: '#/components/responses/400'
        '401':
          $ref: '#/components/responses/401'
        '408':
          $ref: '#/components/responses/408'
        '413':
          $ref: '#/components/responses/413'
        '415':
          $ref: '#/components/responses/415'
        '422':
          $ref: '#/components/responses/422'
        '503':
          $ref: '#/components/responses/503'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
              - $ref: '#/components/schemas/Record'
              - properties:
                  inputs:
                    $ref: '#/components/schemas/Inputs-paquid-mmse-5y'
  /v1/models/thin/score:
    post:
      operationId: score-thin
      summary: 'Score one record: THIN Dementia Risk Score.'
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RecordResult'
        '400':
          $ref: '#/components/responses/400'
        '401':
          $ref: '#/components/responses/401'
        '408':
          $ref: '#/components/responses/408'
        '413':
          $ref: '#/components/responses/413'
        '415':
          $ref: '#/components/responses/415'
        '422':
          $ref: '#/components/responses/422'
        '503':
          $ref: '#/components/responses/503'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
              - $ref: '#/components/schemas/Record'
              - properties:
                  inputs:
                    $ref: '#/components/schemas/Inputs-thin'
  /v1/models/ukbdrs/score:
    post:
      operationId: score-ukbdrs
      summary: 'Score one record: UK Biobank Dementia Risk Score.'
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RecordResult'
        '400':
          $ref: '#/components/responses/400'
        '401':
          $ref: '#/components/responses/401'
        '408':
          $ref: '#/components/responses/408'
        '413':
          $ref: '#/components/responses/413'
        '415':
          $ref: '#/components/responses/415'
        '422':
          $ref: '#/components/responses/422'
        '503':
          $ref: '#/components/responses/503'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
              - $ref: '#/components/schemas/Record'
              - properties:
                  inputs:
                    $ref: '#/components/schemas/Inputs-ukbdrs'
  /v1/models/ukbdrs-apoe/score:
    post:
      operationId: score-ukbdrs-apoe
      summary: 'Score one record: UK Biobank Dementia Risk Score with APOE.'
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RecordResult'
        '400':
          $ref: '#/components/responses/400'
        '401':
          $ref: '#/components/responses/401'
        '408':
          $ref: '#/components/responses/408'
        '413':
          $ref: '#/components/responses/413'
        '415':
          $ref: '#/components/responses/415'
        '422':
          $ref: '#/components/responses/422'
        '503':
          $ref: '#/components/responses/503'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
              - $ref: '#/components/schemas/Record'
              - properties:
                  inputs:
                    $ref: '#/components/schemas/Inputs-ukbdrs-apoe'
  /v1/tables/match:
    post:
      operationId: matchTable
      summary: Propose a table's sheet, id and columns.
      parameters:
      - in: query
        name: model
        description: Model ids, separated by commas. By default, all.
        schema:
          type: string
        required: false
      - in: query
        name: sheet
        description: The sheet to read, if a workbook has several tables.
        schema:
          type: string
        required: false
      - in: query
        name: as_of
        description: 'The day on which a date of birth gives the age: YYYY-MM-DD, or else today.'
        schema:
          type: string
        required: false
      - in: query
        name: echo
        description: '`inputs` adds each row of a file, as it was read, to its JSON result.'
        schema:
          type: string
        required: false
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ProposedMatch'
        '400':
          $ref: '#/components/responses/400'
        '401':
          $ref: '#/components/responses/401'
        '404':
          $ref: '#/components/responses/404'
        '408':
          $ref: '#/components/responses/408'
        '413':
          $ref: '#/components/responses/413'
        '415':
          $ref: '#/components/responses/415'
        '422':
          $ref: '#/components/responses/422'
        '503':
          $ref: '#/components/responses/503'
      requestBody:
        required: true
        content:
          text/csv:
            schema:
              type: string
          application/vnd.openxmlformats-officedocument.spreadsheetml.sheet:
            schema:
              type: string
              format: binary
          application/octet-stream:
            schema:
              type: string
              format: binary
          multipart/form-data:
            schema:
              type: object
              properties:
                file:
                  type: string
                  format: binary
                columns:
                  type: string
                  description: A column file, as YAML or JSON.
                corrections:
                  type: string
                  description: 'JSON, such as [{"row": 2, "input": "mmse", "text": "22"}].'
              required:
              - file
              additionalProperties: false
  /v1/tables/assess:
    post:
      operationId: assessTable
      summary: Assess each patient of a table with every model. The answer follows Accept.
      parameters:
      - in: query
        name: model
        description: Model ids, separated by commas. By default, all.
        schema:
          type: string
        required: false
      - in: query
        name: sheet
        description: The sheet to read, if a workbook has several tables.
        schema:
          type: string
        required: false
      - in: query
        name: as_of
        description: 'The day on which a date of birth gives the age: YYYY-MM-DD, or else today.'
        schema:
          type: string
        required: false
      - in: query
        name: echo
        description: '`inputs` adds each row of a file, as it was read, to its JSON result.'
        schema:
          type: string
        required: false
      responses:
        '200':
          description: The answer.
          content:
            text/csv:
              schema:
                type: string
            application/vnd.openxmlformats-officedocument.spreadsheetml.sheet:
              schema:
                type: string
                format: binary
            application/json:
              schema:
                type: object
                properties:
                  row_count:
                    type: integer
                  match:
                    $ref: '#/components/schemas/TableMatch'
                  models:
                    type: object
                    additionalProperties:
                      type: string
                  rows:
                    type: array
                    items:
                      $ref: '#/components/schemas/AssessedRow'
                required:
                - row_count
                - match
                - models
                - rows
                additionalProperties: false
        '400':
          $ref: '#/components/responses/400'
        '401':
          $ref: '#/components/responses/401'
        '404':
          $ref: '#/components/responses/404'
        '408':
          $ref: '#/components/responses/408'
        '413':
          $ref: '#/components/responses/413'
        '415':
          $ref: '#/components/responses/415'
        '422':
          $ref: '#/components/responses/422'
        '503':
          $ref: '#/components/responses/503'
      requestBody:
        required: true
        content:
          text/csv:
            schema:
              type: string
          application/vnd.openxmlformats-officedocument.spreadsheetml.sheet:
            schema:
              type: string
              format: binary
          application/octet-stream:
            schema:
              type: string
              format: binary
          multipart/form-data:
            schema:
              type: object
              properties:
                file:
                  type: string
                  format: binary
                columns:
                  type: string
                  description: A column file, as YAML or JSON.
                corrections:
                  type: string
                  description: 'JSON, such as [{"row": 2, "input": "mmse", "text": "22"}].'
              required:
              - file
              additionalProperties: false
  /v1/tables/row:
    post:
      operationId: assessTableRow
      summary: Assess one patient of a table in full, as the whole table has them.
      parameters:
      - in: query
        name: model
        description: Model ids, separated by commas. By default, all.
        schema:
          type: string
        required: false
      - in: query
        name: sheet
        description: The sheet to read, if a workbook has several tables.
        schema:
          type: string
        required: false
      - in: query
        name: as_of
        description: 'The day on which a date of birth gives the age: YYYY-MM-DD, or else today.'
        schema:
          type: string
        required: false
      - in: query
        name: echo
        description: '`inputs` adds each row of a file, as it was read, to its JSON result.'
        schema:
          type: string
        required: false
      - in: query
        name: row
        description: The patient's place in the list, from 1.
        schema:
          type: integer
          minimum: 1
          maximum: 100000
        required: true
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/OpenedRow'
        '400':
          $ref: '#/components/responses/400'
        '401':
          $ref: '#/components/responses/401'
        '404':
          $ref: '#/components/responses/404'
        '408':
          $ref: '#/components/responses/408'
        '413':
          $ref: '#/components/responses/413'
        '415':
          $ref: '#/components/responses/415'
        '422':
          $ref: '#/components/responses/422'
        '503':
          $ref: '#/components/responses/503'
      requestBody:
        required: true
        content:
          text/csv:
            schema:
              type: string
          application/vnd.openxmlformats-officedocument.spreadsheetml.sheet:
            schema:
              type: string
              format: binary
          application/octet-stream:
            schema:
              type: string
              format: binary
          multipart/form-data:
            schema:
              type: object
              properties:
                file:
                  type: string
                  format: binary
                columns:
                  type: string
                  description: A column file, as YAML or JSON.
                corrections:
                  type: string
                  description: 'JSON, such as [{"row": 2, "input": "mmse", "text": "22"}].'
              required:
              - file
              additionalProperties: false
  /v1/assess:
    post:
      operationId: assess
      summary: Assess one patient with every model, from a chart, inputs or both.
      parameters:
      - in: query
        name: model
        description: Model ids, separated by commas. By default, all.
        schema:
          type: string
        required: false
      - in: query
        name: as_of
        description: 'The last day that counts: YYYY-MM-DD, or `last` for the chart''s latest event.'
        schema:
          type: string
        required: false
      - in: query
        name: complete
        description: True if the Bundle is the whole chart, so that what it lacks is absent.
        schema:
          type: boolean
          default: false
        required: false
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Assessed'
        '400':
          $ref: '#/components/responses/400'
        '401':
          $ref: '#/components/responses/401'
        '404':
          $ref: '#/components/responses/404'
        '408':
          $ref: '#/components/responses/408'
        '413':
          $ref: '#/components/responses/413'
        '415':
          $ref: '#/components/responses/415'
        '422':
          $ref: '#/components/responses/422'
        '503':
          $ref: '#/components/responses/503'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              anyOf:
              - type: object
                properties:
                  resourceType:
                    const: Bundle
                required:
                - resourceType
              - allOf:
                - $ref: '#/components/schemas/Patient'
                - properties:
                    inputs:
                      anyOf:
                      - $ref: '#/components/schemas/Inputs'
                      - type: 'null'
          application/fhir+json:
            schema:
              type: object
              properties:
                resourceType:
                  const: Bundle
              required:
              - resourceType
  /fhir/RiskAssessment/$assess:
    post:
      operationId: assessFhir
      summary: Assess a chart, in FHIR.
      parameters:
      - in: query
        name: model
        description: Model ids, separated by commas. By default, all.
        schema:
          type: string
        required: false
      - in: query
        name: as_of
        description: 'The last day that counts: YYYY-MM-DD, or `last` for the chart''s latest event.'
        schema:
          type: string
        required: false
      - in: query
        name: complete
        description: True if the Bundle is the whole chart, so that what it lacks is absent.
        schema:
          type: boolean
          default: false
        required: false
      responses:
        '200':
          description: The answer.
          content:
            application/fhir+json:
              schema:
                type: object
                properties:
                  resourceType:
                    const: Bundle
                required:
                - resourceType
        4XX:
          description: Refused.
          content:
            application/fhir+json:
              schema:
                type: object
                properties:
                  resourceType:
                    const: OperationOutcome
                required:
                - resourceType
        '503':
          description: Refused.
          content:
            application/fhir+json:
              schema:
                type: object
                properties:
                  resourceType:
                    const: OperationOutcome
                required:
                - resourceType
      requestBody:
        required: true
        content:
          application/fhir+json:
            schema:
              anyOf:
              - type: object
                properties:
                  resourceType:
                    const: Bundle
                required:
                - resourceType
              - type: object
                properties:
                  resourceType:
                    const: Parameters
                required:
                - resourceType
  /fhir/metadata:
    get:
      operationId: getCapabilities
      summary: Describe the FHIR API.
      responses:
        '200':
          description: The answer.
          content:
            application/fhir+json:
              schema:
                type: object
                properties:
                  resourceType:
                    const: CapabilityStatement
                required:
                - resourceType
        4XX:
          description: Refused.
          content:
            application/fhir+json:
              schema:
                type: object
                properties:
                  resourceType:
                    const: OperationOutcome
                required:
                - resourceType
        '503':
          description: Refused.
          content:
            application/fhir+json:
              schema:
                type: object
                properties:
                  resourceType:
                    const: OperationOutcome
                required:
                - resourceType
  /fhir/OperationDefinition/assess:
    get:
      operationId: getOperation
      summary: Describe $assess.
      responses:
        '200':
          description: The answer.
          content:
            application/fhir+json:
              schema:
                type: object
                properties:
                  resourceType:
                    const: OperationDefinition
                required:
                - resourceType
        4XX:
          description: Refused.
          content:
            application/fhir+json:
              schema:
                type: object
                properties:
                  resourceType:
                    const: OperationOutcome
                required:
                - resourceType
        '503':
          description: Refused.
          content:
            application/fhir+json:
              schema:
                type: object
                properties:
                  resourceType:
                    const: OperationOutcome
                required:
                - resourceType
  /cds-services:
    get:
      operationId: discover
      summary: CDS Hooks 2.0 discovery.
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                type: object
                properties:
                  services:
                    type: array
                    items:
                      type: object
                required:
                - services
                additionalProperties: false
        '401':
          $ref: '#/components/responses/401'
        '503':
          $ref: '#/components/responses/503'
  /cds-services/dementia-risk:
    post:
      operationId: patientView
      summary: The patient-view hook.
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                type: object
                properties:
                  cards:
                    type: array
                    items:
                      type: object
                    maxItems: 1
                required:
                - cards
                additionalProperties: false
        '400':
          $ref: '#/components/responses/400'
        '401':
          $ref: '#/components/responses/401'
        '408':
          $ref: '#/components/responses/408'
        '412':
          $ref: '#/components/responses/412'
        '413':
          $ref: '#/components/responses/413'
        '415':
          $ref: '#/components/responses/415'
        '422':
          $ref: '#/components/responses/422'
        '503':
          $ref: '#/components/responses/503'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/HookCall'
  /cds-services/dementia-risk/feedback:
    post:
      operationId: sendFeedback
      summary: Say what became of cards.
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                type: object
                properties: {}
                required: []
                additionalProperties: false
        '400':
          $ref: '#/components/responses/400'
        '401':
          $ref: '#/components/responses/401'
        '408':
          $ref: '#/components/responses/408'
        '413':
          $ref: '#/components/responses/413'
        '415':
          $ref: '#/components/responses/415'
        '503':
          $ref: '#/components/responses/503'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Feedback'
  /healthz:
    get:
      operationId: alive
      summary: Is the service alive?
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                type: object
                properties:
                  status:
                    type: string
                required:
                - status
                additionalProperties: false
        '401':
          $ref: '#/components/responses/401'
        '503':
          $ref: '#/components/responses/503'
      security: []
  /readyz:
    get:
      operationId: ready
      summary: Is the service ready?
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                type: object
                properties:
                  status:
                    type: string
                required:
                - status
                additionalProperties: false
        '401':
          $ref: '#/components/responses/401'
        '503':
          $ref: '#/components/responses/503'
      security: []
  /metrics:
    get:
      operationId: getMetrics
      summary: Prometheus metrics.
      responses:
        '200':
          description: The answer.
          content:
            text/plain:
              schema:
                type: string
        '401':
          $ref: '#/components/responses/401'
        '503':
          $ref: '#/components/responses/503'
  /openapi.yaml:
    get:
      operationId: getOpenApi
      summary: This document, for the loaded models.
      responses:
        '200':
          description: The answer.
          content:
            application/yaml:
              schema: {}
        '401':
          $ref: '#/components/responses/401'
        '503':
          $ref: '#/components/responses/503'
openapi: 3.1.0
components:
  schemas:
    Inputs:
      type: object
      properties:
        age:
          title: Age
          type:
          - number
          - 'null'
          minimum: 0.0
          maximum: 120.0
          description: In years.
        sex:
          title: Sex
          type:
          - string
          - 'null'
          enum:
          - female
          - male
          - null
        dementia:
          title: Known dementia
          type:
          - boolean
          - 'null'
          description: A diagnosis of dementia, of any cause.
        memory_complaint:
          title: Memory complaint or MCI
          type:
          - boolean
          - 'null'
        moca:
          title: MoCA
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Montreal Cognitive Assessment total, out of 30. It is never converted to an MMSE.
        mmse:
          title: MMSE
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Mini-Mental State Examination total, out of 30.
        dementia_medicine:
          title: Dementia medicine
          type:
          - boolean
          - 'null'
          description: Donepezil, galantamine, rivastigmine, memantine or the like, now or in the past.
        memory_referral:
          title: Referred to a memory service
          type:
          - boolean
          - 'null'
          description: Referred or seen within the past year.
        mini_cog:
          title: Mini-Cog
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 5.0
          description: Mini-Cog total, out of 5.
        ad8:
          title: AD8
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 8.0
          description: Eight-item informant interview total, out of 8.
        slums:
          title: SLUMS
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Saint Louis University Mental Status total, out of 30.
        ace_iii:
          title: ACE-III
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 100.0
          description: Addenbrooke's Cognitive Examination III total, out of 100.
        six_cit:
          title: 6CIT
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 28.0
          description: Six-item Cognitive Impairment Test total, out of 28.
        rudas:
          title: RUDAS
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Rowland Universal Dementia Assessment Scale total, out of 30.
        gpcog:
          title: GPCOG
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 9.0
          description: General Practitioner Assessment of Cognition total, out of 9. The patient's section only.
        iqcode:
          title: IQCODE
          type:
          - number
          - 'null'
          minimum: 1.0
          maximum: 5.0
          description: Informant Questionnaire on Cognitive Decline in the Elderly total, out of 5. The mean of
            its items.
        blessed:
          title: Blessed test
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 28.0
          description: Blessed Orientation-Memory-Concentration test total, out of 28.
        learning_disability:
          title: Down syndrome or a learning disability
          type:
          - boolean
          - 'null'
        parkinsons_disease:
          title: Parkinson's disease
          type:
          - boolean
          - 'null'
        care_home:
          title: Lives in a care home
          type:
          - boolean
          - 'null'
        palliative_care:
          title: In palliative care
          type:
          - boolean
          - 'null'
        education_years:
          title: Education
          type:
          - number
          - 'null'
          minimum: 0.0
          maximum: 40.0
          description: In years. Years of full-time education.
        systolic_bp:
          title: Systolic blood pressure
          type:
          - number
          - 'null'
          minimum: 50.0
          maximum: 300.0
          description: In mmHg.
        bmi:
          title: Body mass index
          type:
          - number
          - 'null'
          minimum: 8.0
          maximum: 120.0
          description: In kg/m².
        total_cholesterol_mmol_l:
          title: Total cholesterol
          type:
          - number
          - 'null'
          minimum: 1.0
          maximum: 30.0
          description: In mmol/L. Divide mg/dL by 38.67.
        physically_inactive:
          title: Physically inactive
          type:
          - boolean
          - 'null'
          description: Active means 20 to 30 minutes at least twice a week, with sweating and breathlessness.
        apoe_e4_carrier:
          title: APOE e4 carrier
          type:
          - boolean
          - 'null'
          description: One or two e4 alleles.
        difficulty_managing_money:
          title: Difficulty managing money
          type:
          - boolean
          - 'null'
          description: Any difficulty alone because of health, or does not do it.
        difficulty_preparing_meals:
          title: Difficulty preparing meals
          type:
          - boolean
          - 'null'
          description: Any difficulty alone because of health, or does not do it.
        leisure_exercise:
          title: Exercises in leisure time
          type:
          - boolean
          - 'null'
          description: Any sport, brisk walking or the like for ten minutes at a time in a typical week.
        stroke:
          title: Ever had a stroke
          type:
          - boolean
          - 'null'
        diabetes:
          title: Diabetes
          type:
          - boolean
          - 'null'
          description: Type 1 or 2.
        phq2:
          title: PHQ-2
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 6.0
          description: Little interest plus low mood in the past two weeks, each from 0 (not at all) to 3 (nearly
            every day).
        dsst_90s:
          title: Digit symbol score (90 seconds)
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 93.0
          description: The 90-second form only. The 120-second form runs far higher and must not be used.
        depression:
          title: Depression
          type:
          - boolean
          - 'null'
          description: Past or present, or taking antidepressants.
        stroke_or_tia:
          title: Stroke or TIA
          type:
          - boolean
          - 'null'
        atrial_fibrillation:
          title: Atrial fibrillation
          type:
          - boolean
          - 'null'
        alcohol_problem:
          title: Alcohol problem
          type:
          - boolean
          - 'null'
        aspirin:
          title: Takes aspirin
          type:
          - boolean
          - 'null'
        antihypertensives:
          title: Takes antihypertensives
          type:
          - boolean
          - 'null'
        smoking:
          title: Smoking
          type:
          - string
          - 'null'
          enum:
          - never
          - former
          - current
          - null
        deprivation_fifth:
          title: Deprivation fifth
          type:
          - integer
          - 'null'
          minimum: 1.0
          maximum: 5.0
          description: Townsend fifth of the home area, from 1 (least deprived) to 5 (most).
        parent_with_dementia:
          title: Parent with dementia
          type:
          - boolean
          - 'null'
        hypertension:
          title: Hypertension
          type:
          - boolean
          - 'null'
          description: Reported, diagnosed or treated.
        high_cholesterol:
          title: High cholesterol
          type:
          - boolean
          - 'null'
          description: Reported, diagnosed or taking a statin.
        lives_alone:
          title: Lives alone
          type:
          - boolean
          - 'null'
        hearing_loss:
          title: Hearing loss
          type:
          - boolean
          - 'null'
      required: []
      additionalProperties: false
    Inputs-age-sex:
      type: object
      properties:
        age:
          title: Age
          type: number
          minimum: 0.0
          maximum: 120.0
          description: In years. Scored from 65 to 120 years.
        sex:
          title: Sex
          type:
          - string
          - 'null'
          enum:
          - female
          - male
          - null
        dementia:
          title: Known dementia
          type:
          - boolean
          - 'null'
          description: A diagnosis of dementia, of any cause.
        memory_complaint:
          title: Memory complaint or MCI
          type:
          - boolean
          - 'null'
        moca:
          title: MoCA
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Montreal Cognitive Assessment total, out of 30. It is never converted to an MMSE.
        mmse:
          title: MMSE
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Mini-Mental State Examination total, out of 30.
        dementia_medicine:
          title: Dementia medicine
          type:
          - boolean
          - 'null'
          description: Donepezil, galantamine, rivastigmine, memantine or the like, now or in the past.
        memory_referral:
          title: Referred to a memory service
          type:
          - boolean
          - 'null'
          description: Referred or seen within the past year.
        mini_cog:
          title: Mini-Cog
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 5.0
          description: Mini-Cog total, out of 5.
        ad8:
          title: AD8
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 8.0
          description: Eight-item informant interview total, out of 8.
        slums:
          title: SLUMS
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Saint Louis University Mental Status total, out of 30.
        ace_iii:
          title: ACE-III
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 100.0
          description: Addenbrooke's Cognitive Examination III total, out of 100.
        six_cit:
          title: 6CIT
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 28.0
          description: Six-item Cognitive Impairment Test total, out of 28.
        rudas:
          title: RUDAS
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Rowland Universal Dementia Assessment Scale total, out of 30.
        gpcog:
          title: GPCOG
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 9.0
          description: General Practitioner Assessment of Cognition total, out of 9. The patient's section only.
        iqcode:
          title: IQCODE
          type:
          - number
          - 'null'
          minimum: 1.0
          maximum: 5.0
          description: Informant Questionnaire on Cognitive Decline in the Elderly total, out of 5. The mean of
            its items.
        blessed:
          title: Blessed test
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 28.0
          description: Blessed Orientation-Memory-Concentration test total, out of 28.
        learning_disability:
          title: Down syndrome or a learning disability
          type:
          - boolean
          - 'null'
        parkinsons_disease:
          title: Parkinson's disease
          type:
          - boolean
          - 'null'
        care_home:
          title: Lives in a care home
          type:
          - boolean
          - 'null'
        palliative_care:
          title: In palliative care
          type:
          - boolean
          - 'null'
        education_years:
          title: Education
          type:
          - number
          - 'null'
          minimum: 0.0
          maximum: 40.0
          description: In years. Years of full-time education.
      required:
      - age
      additionalProperties: false
    Inputs-caide:
      type: object
      properties:
        age:
          title: Age
          type: number
          minimum: 0.0
          maximum: 120.0
          description: In years. Scored from 39 to 64 years.
        sex:
          title: Sex
          type: string
          enum:
          - female
          - male
        education_years:
          title: Education
          type: number
          minimum: 0.0
          maximum: 40.0
          description: In years. Years of full-time education.
        systolic_bp:
          title: Systolic blood pressure
          type: number
          minimum: 50.0
          maximum: 300.0
          description: In mmHg.
        bmi:
          title: Body mass index
          type: number
          minimum: 8.0
          maximum: 120.0
          description: In kg/m².
        total_cholesterol_mmol_l:
          title: Total cholesterol
          type: number
          minimum: 1.0
          maximum: 30.0
          description: In mmol/L. Divide mg/dL by 38.67.
        physically_inactive:
          title: Physically inactive
          type: boolean
          description: Active means 20 to 30 minutes at least twice a week, with sweating and breathlessness.
        dementia:
          title: Known dementia
          type:
          - boolean
          - 'null'
          description: A diagnosis of dementia, of any cause.
        memory_complaint:
          title: Memory complaint or MCI
          type:
          - boolean
          - 'null'
        moca:
          title: MoCA
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Montreal Cognitive Assessment total, out of 30. It is never converted to an MMSE.
        mmse:
          title: MMSE
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Mini-Mental State Examination total, out of 30.
        dementia_medicine:
          title: Dementia medicine
          type:
          - boolean
          - 'null'
          description: Donepezil, galantamine, rivastigmine, memantine or the like, now or in the past.
        memory_referral:
          title: Referred to a memory service
          type:
          - boolean
          - 'null'
          description: Referred or seen within the past year.
        mini_cog:
          title: Mini-Cog
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 5.0
          description: Mini-Cog total, out of 5.
        ad8:
          title: AD8
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 8.0
          description: Eight-item informant interview total, out of 8.
        slums:
          title: SLUMS
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Saint Louis University Mental Status total, out of 30.
        ace_iii:
          title: ACE-III
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 100.0
          description: Addenbrooke's Cognitive Examination III total, out of 100.
        six_cit:
          title: 6CIT
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 28.0
          description: Six-item Cognitive Impairment Test total, out of 28.
        rudas:
          title: RUDAS
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Rowland Universal Dementia Assessment Scale total, out of 30.
        gpcog:
          title: GPCOG
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 9.0
          description: General Practitioner Assessment of Cognition total, out of 9. The patient's section only.
        iqcode:
          title: IQCODE
          type:
          - number
          - 'null'
          minimum: 1.0
          maximum: 5.0
          description: Informant Questionnaire on Cognitive Decline in the Elderly total, out of 5. The mean of
            its items.
        blessed:
          title: Blessed test
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 28.0
          description: Blessed Orientation-Memory-Concentration test total, out of 28.
        learning_disability:
          title: Down syndrome or a learning disability
          type:
          - boolean
          - 'null'
        parkinsons_disease:
          title: Parkinson's disease
          type:
          - boolean
          - 'null'
        care_home:
          title: Lives in a care home
          type:
          - boolean
          - 'null'
        palliative_care:
          title: In palliative care
          type:
          - boolean
          - 'null'
      required:
      - age
      - sex
      - education_years
      - systolic_bp
      - bmi
      - total_cholesterol_mmol_l
      - physically_inactive
      additionalProperties: false
    Inputs-caide-apoe:
      type: object
      properties:
        age:
          title: Age
          type: number
          minimum: 0.0
          maximum: 120.0
          description: In years. Scored from 39 to 64 years.
        sex:
          title: Sex
          type: string
          enum:
          - female
          - male
        education_years:
          title: Education
          type: number
          minimum: 0.0
          maximum: 40.0
          description: In years. Years of full-time education.
        systolic_bp:
          title: Systolic blood pressure
          type: number
          minimum: 50.0
          maximum: 300.0
          description: In mmHg.
        bmi:
          title: Body mass index
          type: number
          minimum: 8.0
          maximum: 120.0
          description: In kg/m².
        total_cholesterol_mmol_l:
          title: Total cholesterol
          type: number
          minimum: 1.0
          maximum: 30.0
          description: In mmol/L. Divide mg/dL by 38.67.
        physically_inactive:
          title: Physically inactive
          type: boolean
          description: Active means 20 to 30 minutes at least twice a week, with sweating and breathlessness.
        apoe_e4_carrier:
          title: APOE e4 carrier
          type: boolean
          description: One or two e4 alleles.
        dementia:
          title: Known dementia
          type:
          - boolean
          - 'null'
          description: A diagnosis of dementia, of any cause.
        memory_complaint:
          title: Memory complaint or MCI
          type:
          - boolean
          - 'null'
        moca:
          title: MoCA
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Montreal Cognitive Assessment total, out of 30. It is never converted to an MMSE.
        mmse:
          title: MMSE
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Mini-Mental State Examination total, out of 30.
        dementia_medicine:
          title: Dementia medicine
          type:
          - boolean
          - 'null'
          description: Donepezil, galantamine, rivastigmine, memantine or the like, now or in the past.
        memory_referral:
          title: Referred to a memory service
          type:
          - boolean
          - 'null'
          description: Referred or seen within the past year.
        mini_cog:
          title: Mini-Cog
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 5.0
          description: Mini-Cog total, out of 5.
        ad8:
          title: AD8
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 8.0
          description: Eight-item informant interview total, out of 8.
        slums:
          title: SLUMS
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Saint Louis University Mental Status total, out of 30.
        ace_iii:
          title: ACE-III
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 100.0
          description: Addenbrooke's Cognitive Examination III total, out of 100.
        six_cit:
          title: 6CIT
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 28.0
          description: Six-item Cognitive Impairment Test total, out of 28.
        rudas:
          title: RUDAS
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Rowland Universal Dementia Assessment Scale total, out of 30.
        gpcog:
          title: GPCOG
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 9.0
          description: General Practitioner Assessment of Cognition total, out of 9. The patient's section only.
        iqcode:
          title: IQCODE
          type:
          - number
          - 'null'
          minimum: 1.0
          maximum: 5.0
          description: Informant Questionnaire on Cognitive Decline in the Elderly total, out of 5. The mean of
            its items.
        blessed:
          title: Blessed test
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 28.0
          description: Blessed Orientation-Memory-Concentration test total, out of 28.
        learning_disability:
          title: Down syndrome or a learning disability
          type:
          - boolean
          - 'null'
        parkinsons_disease:
          title: Parkinson's disease
          type:
          - boolean
          - 'null'
        care_home:
          title: Lives in a care home
          type:
          - boolean
          - 'null'
        palliative_care:
          title: In palliative care
          type:
          - boolean
          - 'null'
      required:
      - age
      - sex
      - education_years
      - systolic_bp
      - bmi
      - total_cholesterol_mmol_l
      - physically_inactive
      - apoe_e4_carrier
      additionalProperties: false
    Inputs-nhanes-screen:
      type: object
      properties:
        dementia:
          title: Known dementia
          type:
          - boolean
          - 'null'
          description: A diagnosis of dementia, of any cause.
        age:
          title: Age
          type: number
          minimum: 0.0
          maximum: 120.0
          description: In years. Scored from 60 to 120 years.
        sex:
          title: Sex
          type: string
          enum:
          - female
          - male
        education_years:
          title: Education
          type: number
          minimum: 0.0
          maximum: 40.0
          description: In years. Years of full-time education.
        memory_complaint:
          title: Memory complaint or MCI
          type: boolean
          description: Confusion or memory loss that is getting worse or limits daily life, or mild cognitive impairment.
        difficulty_managing_money:
          title: Difficulty managing money
          type: boolean
          description: Any difficulty alone because of health, or does not do it.
        difficulty_preparing_meals:
          title: Difficulty preparing meals
          type: boolean
          description: Any difficulty alone because of health, or does not do it.
        leisure_exercise:
          title: Exercises in leisure time
          type: boolean
          description: Any sport, brisk walking or the like for ten minutes at a time in a typical week.
        stroke:
          title: Ever had a stroke
          type: boolean
        diabetes:
          title: Diabetes
          type: boolean
          description: Type 1 or 2.
        phq2:
          title: PHQ-2
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 6.0
          description: Little interest plus low mood in the past two weeks, each from 0 (not at all) to 3 (nearly
            every day).
        moca:
          title: MoCA
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Montreal Cognitive Assessment total, out of 30. It is never converted to an MMSE.
        mmse:
          title: MMSE
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Mini-Mental State Examination total, out of 30.
        dementia_medicine:
          title: Dementia medicine
          type:
          - boolean
          - 'null'
          description: Donepezil, galantamine, rivastigmine, memantine or the like, now or in the past.
        memory_referral:
          title: Referred to a memory service
          type:
          - boolean
          - 'null'
          description: Referred or seen within the past year.
        mini_cog:
          title: Mini-Cog
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 5.0
          description: Mini-Cog total, out of 5.
        ad8:
          title: AD8
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 8.0
          description: Eight-item informant interview total, out of 8.
        slums:
          title: SLUMS
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Saint Louis University Mental Status total, out of 30.
        ace_iii:
          title: ACE-III
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 100.0
          description: Addenbrooke's Cognitive Examination III total, out of 100.
        six_cit:
          title: 6CIT
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 28.0
          description: Six-item Cognitive Impairment Test total, out of 28.
        rudas:
          title: RUDAS
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Rowland Universal Dementia Assessment Scale total, out of 30.
        gpcog:
          title: GPCOG
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 9.0
          description: General Practitioner Assessment of Cognition total, out of 9. The patient's section only.
        iqcode:
          title: IQCODE
          type:
          - number
          - 'null'
          minimum: 1.0
          maximum: 5.0
          description: Informant Questionnaire on Cognitive Decline in the Elderly total, out of 5. The mean of
            its items.
        blessed:
          title: Blessed test
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 28.0
          description: Blessed Orientation-Memory-Concentration test total, out of 28.
        learning_disability:
          title: Down syndrome or a learning disability
          type:
          - boolean
          - 'null'
        parkinsons_disease:
          title: Parkinson's disease
          type:
          - boolean
          - 'null'
        care_home:
          title: Lives in a care home
          type:
          - boolean
          - 'null'
        palliative_care:
          title: In palliative care
          type:
          - boolean
          - 'null'
      required:
      - age
      - sex
      - education_years
      - memory_complaint
      - difficulty_managing_money
      - difficulty_preparing_meals
      - leisure_exercise
      - stroke
      - diabetes
      additionalProperties: false
    Inputs-paquid-10y:
      type: object
      properties:
        age:
          title: Age
          type: number
          minimum: 0.0
          maximum: 120.0
          description: In years. Scored from 65 to 120 years.
        sex:
          title: Sex
          type:
          - string
          - 'null'
          enum:
          - female
          - male
          - null
        mmse:
          title: MMSE
          type: integer
          minimum: 0.0
          maximum: 30.0
          description: Mini-Mental State Examination total, out of 30. Scored from 18 to 30.
        dsst_90s:
          title: Digit symbol score (90 seconds)
          type: integer
          minimum: 0.0
          maximum: 93.0
          description: The 90-second form only. The 120-second form runs far higher and must not be used. Scored
            from 0 to 80.
        dementia:
          title: Known dementia
          type:
          - boolean
          - 'null'
          description: A diagnosis of dementia, of any cause.
        memory_complaint:
          title: Memory complaint or MCI
          type:
          - boolean
          - 'null'
        moca:
          title: MoCA
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Montreal Cognitive Assessment total, out of 30. It is never converted to an MMSE.
        dementia_medicine:
          title: Dementia medicine
          type:
          - boolean
          - 'null'
          description: Donepezil, galantamine, rivastigmine, memantine or the like, now or in the past.
        memory_referral:
          title: Referred to a memory service
          type:
          - boolean
          - 'null'
          description: Referred or seen within the past year.
        mini_cog:
          title: Mini-Cog
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 5.0
          description: Mini-Cog total, out of 5.
        ad8:
          title: AD8
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 8.0
          description: Eight-item informant interview total, out of 8.
        slums:
          title: SLUMS
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Saint Louis University Mental Status total, out of 30.
        ace_iii:
          title: ACE-III
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 100.0
          description: Addenbrooke's Cognitive Examination III total, out of 100.
        six_cit:
          title: 6CIT
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 28.0
          description: Six-item Cognitive Impairment Test total, out of 28.
        rudas:
          title: RUDAS
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Rowland Universal Dementia Assessment Scale total, out of 30.
        gpcog:
          title: GPCOG
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 9.0
          description: General Practitioner Assessment of Cognition total, out of 9. The patient's section only.
        iqcode:
          title: IQCODE
          type:
          - number
          - 'null'
          minimum: 1.0
          maximum: 5.0
          description: Informant Questionnaire on Cognitive Decline in the Elderly total, out of 5. The mean of
            its items.
        blessed:
          title: Blessed test
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 28.0
          description: Blessed Orientation-Memory-Concentration test total, out of 28.
        learning_disability:
          title: Down syndrome or a learning disability
          type:
          - boolean
          - 'null'
        parkinsons_disease:
          title: Parkinson's disease
          type:
          - boolean
          - 'null'
        care_home:
          title: Lives in a care home
          type:
          - boolean
          - 'null'
        palliative_care:
          title: In palliative care
          type:
          - boolean
          - 'null'
        education_years:
          title: Education
          type:
          - number
          - 'null'
          minimum: 0.0
          maximum: 40.0
          description: In years. Years of full-time education.
      required:
      - age
      - mmse
      - dsst_90s
      additionalProperties: false
    Inputs-paquid-5y:
      type: object
      properties:
        age:
          title: Age
          type: number
          minimum: 0.0
          maximum: 120.0
          description: In years. Scored from 65 to 120 years.
        sex:
          title: Sex
          type:
          - string
          - 'null'
          enum:
          - female
          - male
          - null
        mmse:
          title: MMSE
          type: integer
          minimum: 0.0
          maximum: 30.0
          description: Mini-Mental State Examination total, out of 30. Scored from 18 to 30.
        dsst_90s:
          title: Digit symbol score (90 seconds)
          type: integer
          minimum: 0.0
          maximum: 93.0
          description: The 90-second form only. The 120-second form runs far higher and must not be used. Scored
            from 0 to 80.
        dementia:
          title: Known dementia
          type:
          - boolean
          - 'null'
          description: A diagnosis of dementia, of any cause.
        memory_complaint:
          title: Memory complaint or MCI
          type:
          - boolean
          - 'null'
        moca:
          title: MoCA
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Montreal Cognitive Assessment total, out of 30. It is never converted to an MMSE.
        dementia_medicine:
          title: Dementia medicine
          type:
          - boolean
          - 'null'
          description: Donepezil, galantamine, rivastigmine, memantine or the like, now or in the past.
        memory_referral:
          title: Referred to a memory service
          type:
          - boolean
          - 'null'
          description: Referred or seen within the past year.
        mini_cog:
          title: Mini-Cog
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 5.0
          description: Mini-Cog total, out of 5.
        ad8:
          title: AD8
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 8.0
          description: Eight-item informant interview total, out of 8.
        slums:
          title: SLUMS
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Saint Louis University Mental Status total, out of 30.
        ace_iii:
          title: ACE-III
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 100.0
          description: Addenbrooke's Cognitive Examination III total, out of 100.
        six_cit:
          title: 6CIT
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 28.0
          description: Six-item Cognitive Impairment Test total, out of 28.
        rudas:
          title: RUDAS
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Rowland Universal Dementia Assessment Scale total, out of 30.
        gpcog:
          title: GPCOG
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 9.0
          description: General Practitioner Assessment of Cognition total, out of 9. The patient's section only.
        iqcode:
          title: IQCODE
          type:
          - number
          - 'null'
          minimum: 1.0
          maximum: 5.0
          description: Informant Questionnaire on Cognitive Decline in the Elderly total, out of 5. The mean of
            its items.
        blessed:
          title: Blessed test
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 28.0
          description: Blessed Orientation-Memory-Concentration test total, out of 28.
        learning_disability:
          title: Down syndrome or a learning disability
          type:
          - boolean
          - 'null'
        parkinsons_disease:
          title: Parkinson's disease
          type:
          - boolean
          - 'null'
        care_home:
          title: Lives in a care home
          type:
          - boolean
          - 'null'
        palliative_care:
          title: In palliative care
          type:
          - boolean
          - 'null'
        education_years:
          title: Education
          type:
          - number
          - 'null'
          minimum: 0.0
          maximum: 40.0
          description: In years. Years of full-time education.
      required:
      - age
      - mmse
      - dsst_90s
      additionalProperties: false
    Inputs-paquid-mmse-10y:
      type: object
      properties:
        age:
          title: Age
          type: number
          minimum: 0.0
          maximum: 120.0
          description: In years. Scored from 65 to 120 years.
        sex:
          title: Sex
          type:
          - string
          - 'null'
          enum:
          - female
          - male
          - null
        mmse:
          title: MMSE
          type: integer
          minimum: 0.0
          maximum: 30.0
          description: Mini-Mental State Examination total, out of 30. Scored from 18 to 30.
        dementia:
          title: Known dementia
          type:
          - boolean
          - 'null'
          description: A diagnosis of dementia, of any cause.
        memory_complaint:
          title: Memory complaint or MCI
          type:
          - boolean
          - 'null'
        moca:
          title: MoCA
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Montreal Cognitive Assessment total, out of 30. It is never converted to an MMSE.
        dementia_medicine:
          title: Dementia medicine
          type:
          - boolean
          - 'null'
          description: Donepezil, galantamine, rivastigmine, memantine or the like, now or in the past.
        memory_referral:
          title: Referred to a memory service
          type:
          - boolean
          - 'null'
          description: Referred or seen within the past year.
        mini_cog:
          title: Mini-Cog
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 5.0
          description: Mini-Cog total, out of 5.
        ad8:
          title: AD8
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 8.0
          description: Eight-item informant interview total, out of 8.
        slums:
          title: SLUMS
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Saint Louis University Mental Status total, out of 30.
        ace_iii:
          title: ACE-III
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 100.0
          description: Addenbrooke's Cognitive Examination III total, out of 100.
        six_cit:
          title: 6CIT
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 28.0
          description: Six-item Cognitive Impairment Test total, out of 28.
        rudas:
          title: RUDAS
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Rowland Universal Dementia Assessment Scale total, out of 30.
        gpcog:
          title: GPCOG
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 9.0
          description: General Practitioner Assessment of Cognition total, out of 9. The patient's section only.
        iqcode:
          title: IQCODE
          type:
          - number
          - 'null'
          minimum: 1.0
          maximum: 5.0
          description: Informant Questionnaire on Cognitive Decline in the Elderly total, out of 5. The mean of
            its items.
        blessed:
          title: Blessed test
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 28.0
          description: Blessed Orientation-Memory-Concentration test total, out of 28.
        learning_disability:
          title: Down syndrome or a learning disability
          type:
          - boolean
          - 'null'
        parkinsons_disease:
          title: Parkinson's disease
          type:
          - boolean
          - 'null'
        care_home:
          title: Lives in a care home
          type:
          - boolean
          - 'null'
        palliative_care:
          title: In palliative care
          type:
          - boolean
          - 'null'
        education_years:
          title: Education
          type:
          - number
          - 'null'
          minimum: 0.0
          maximum: 40.0
          description: In years. Years of full-time education.
      required:
      - age
      - mmse
      additionalProperties: false
    Inputs-paquid-mmse-5y:
      type: object
      properties:
        age:
          title: Age
          type: number
          minimum: 0.0
          maximum: 120.0
          description: In years. Scored from 65 to 120 years.
        sex:
          title: Sex
          type:
          - string
          - 'null'
          enum:
          - female
          - male
          - null
        mmse:
          title: MMSE
          type: integer
          minimum: 0.0
          maximum: 30.0
          description: Mini-Mental State Examination total, out of 30. Scored from 18 to 30.
        dementia:
          title: Known dementia
          type:
          - boolean
          - 'null'
          description: A diagnosis of dementia, of any cause.
        memory_complaint:
          title: Memory complaint or MCI
          type:
          - boolean
          - 'null'
        moca:
          title: MoCA
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Montreal Cognitive Assessment total, out of 30. It is never converted to an MMSE.
        dementia_medicine:
          title: Dementia medicine
          type:
          - boolean
          - 'null'
          description: Donepezil, galantamine, rivastigmine, memantine or the like, now or in the past.
        memory_referral:
          title: Referred to a memory service
          type:
          - boolean
          - 'null'
          description: Referred or seen within the past year.
        mini_cog:
          title: Mini-Cog
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 5.0
          description: Mini-Cog total, out of 5.
        ad8:
          title: AD8
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 8.0
          description: Eight-item informant interview total, out of 8.
        slums:
          title: SLUMS
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Saint Louis University Mental Status total, out of 30.
        ace_iii:
          title: ACE-III
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 100.0
          description: Addenbrooke's Cognitive Examination III total, out of 100.
        six_cit:
          title: 6CIT
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 28.0
          description: Six-item Cognitive Impairment Test total, out of 28.
        rudas:
          title: RUDAS
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Rowland Universal Dementia Assessment Scale total, out of 30.
        gpcog:
          title: GPCOG
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 9.0
          description: General Practitioner Assessment of Cognition total, out of 9. The patient's section only.
        iqcode:
          title: IQCODE
          type:
          - number
          - 'null'
          minimum: 1.0
          maximum: 5.0
          description: Informant Questionnaire on Cognitive Decline in the Elderly total, out of 5. The mean of
            its items.
        blessed:
          title: Blessed test
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 28.0
          description: Blessed Orientation-Memory-Concentration test total, out of 28.
        learning_disability:
          title: Down syndrome or a learning disability
          type:
          - boolean
          - 'null'
        parkinsons_disease:
          title: Parkinson's disease
          type:
          - boolean
          - 'null'
        care_home:
          title: Lives in a care home
          type:
          - boolean
          - 'null'
        palliative_care:
          title: In palliative care
          type:
          - boolean
          - 'null'
        education_years:
          title: Education
          type:
          - number
          - 'null'
          minimum: 0.0
          maximum: 40.0
          description: In years. Years of full-time education.
      required:
      - age
      - mmse
      additionalProperties: false
    Inputs-thin:
      type: object
      properties:
        age:
          title: Age
          type: number
          minimum: 0.0
          maximum: 120.0
          description: In years. Scored from 60 to 79 years.
        sex:
          title: Sex
          type: string
          enum:
          - female
          - male
        bmi:
          title: Body mass index
          type: number
          minimum: 8.0
          maximum: 120.0
          description: In kg/m². Scored from 14 to 55 kg/m².
        diabetes:
          title: Diabetes
          type: boolean
          description: Type 1 or 2.
        depression:
          title: Depression
          type: boolean
          description: Depression or antidepressants in the past year.
        stroke_or_tia:
          title: Stroke or TIA
          type: boolean
        atrial_fibrillation:
          title: Atrial fibrillation
          type: boolean
        alcohol_problem:
          title: Alcohol problem
          type: boolean
        aspirin:
          title: Takes aspirin
          type: boolean
        antihypertensives:
          title: Takes antihypertensives
          type: boolean
        smoking:
          title: Smoking
          type:
          - string
          - 'null'
          enum:
          - never
          - former
          - current
          - null
        deprivation_fifth:
          title: Deprivation fifth
          type:
          - integer
          - 'null'
          minimum: 1.0
          maximum: 5.0
          description: Townsend fifth of the home area, from 1 (least deprived) to 5 (most).
        dementia:
          title: Known dementia
          type:
          - boolean
          - 'null'
          description: A diagnosis of dementia, of any cause.
        memory_complaint:
          title: Memory complaint or MCI
          type:
          - boolean
          - 'null'
        moca:
          title: MoCA
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Montreal Cognitive Assessment total, out of 30. It is never converted to an MMSE.
        mmse:
          title: MMSE
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Mini-Mental State Examination total, out of 30.
        dementia_medicine:
          title: Dementia medicine
          type:
          - boolean
          - 'null'
          description: Donepezil, galantamine, rivastigmine, memantine or the like, now or in the past.
        memory_referral:
          title: Referred to a memory service
          type:
          - boolean
          - 'null'
          description: Referred or seen within the past year.
        mini_cog:
          title: Mini-Cog
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 5.0
          description: Mini-Cog total, out of 5.
        ad8:
          title: AD8
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 8.0
          description: Eight-item informant interview total, out of 8.
        slums:
          title: SLUMS
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Saint Louis University Mental Status total, out of 30.
        ace_iii:
          title: ACE-III
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 100.0
          description: Addenbrooke's Cognitive Examination III total, out of 100.
        six_cit:
          title: 6CIT
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 28.0
          description: Six-item Cognitive Impairment Test total, out of 28.
        rudas:
          title: RUDAS
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Rowland Universal Dementia Assessment Scale total, out of 30.
        gpcog:
          title: GPCOG
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 9.0
          description: General Practitioner Assessment of Cognition total, out of 9. The patient's section only.
        iqcode:
          title: IQCODE
          type:
          - number
          - 'null'
          minimum: 1.0
          maximum: 5.0
          description: Informant Questionnaire on Cognitive Decline in the Elderly total, out of 5. The mean of
            its items.
        blessed:
          title: Blessed test
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 28.0
          description: Blessed Orientation-Memory-Concentration test total, out of 28.
        learning_disability:
          title: Down syndrome or a learning disability
          type:
          - boolean
          - 'null'
        parkinsons_disease:
          title: Parkinson's disease
          type:
          - boolean
          - 'null'
        care_home:
          title: Lives in a care home
          type:
          - boolean
          - 'null'
        palliative_care:
          title: In palliative care
          type:
          - boolean
          - 'null'
        education_years:
          title: Education
          type:
          - number
          - 'null'
          minimum: 0.0
          maximum: 40.0
          description: In years. Years of full-time education.
      required:
      - age
      - sex
      - bmi
      - diabetes
      - depression
      - stroke_or_tia
      - atrial_fibrillation
      - alcohol_problem
      - aspirin
      - antihypertensives
      additionalProperties: false
    Inputs-ukbdrs:
      type: object
      properties:
        age:
          title: Age
          type: number
          minimum: 0.0
          maximum: 120.0
          description: In years. Scored from 50 to 73 years.
        sex:
          title: Sex
          type: string
          enum:
          - female
          - male
        education_years:
          title: Education
          type: number
          minimum: 0.0
          maximum: 40.0
          description: In years. Years of full-time education.
        parent_with_dementia:
          title: Parent with dementia
          type: boolean
        diabetes:
          title: Diabetes
          type: boolean
          description: Type 1 or 2.
        depression:
          title: Depression
          type: boolean
          description: Past or present, or taking antidepressants.
        stroke_or_tia:
          title: Stroke or TIA
          type: boolean
        hypertension:
          title: Hypertension
          type: boolean
          description: Reported, diagnosed or treated.
        high_cholesterol:
          title: High cholesterol
          type: boolean
          description: Reported, diagnosed or taking a statin.
        lives_alone:
          title: Lives alone
          type: boolean
        deprivation_fifth:
          title: Deprivation fifth
          type:
          - integer
          - 'null'
          minimum: 1.0
          maximum: 5.0
          description: Townsend fifth of the home area, from 1 (least deprived) to 5 (most).
        dementia:
          title: Known dementia
          type:
          - boolean
          - 'null'
          description: A diagnosis of dementia, of any cause.
        memory_complaint:
          title: Memory complaint or MCI
          type:
          - boolean
          - 'null'
        moca:
          title: MoCA
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Montreal Cognitive Assessment total, out of 30. It is never converted to an MMSE.
        mmse:
          title: MMSE
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Mini-Mental State Examination total, out of 30.
        dementia_medicine:
          title: Dementia medicine
          type:
          - boolean
          - 'null'
          description: Donepezil, galantamine, rivastigmine, memantine or the like, now or in the past.
        memory_referral:
          title: Referred to a memory service
          type:
          - boolean
          - 'null'
          description: Referred or seen within the past year.
        mini_cog:
          title: Mini-Cog
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 5.0
          description: Mini-Cog total, out of 5.
        ad8:
          title: AD8
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 8.0
          description: Eight-item informant interview total, out of 8.
        slums:
          title: SLUMS
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Saint Louis University Mental Status total, out of 30.
        ace_iii:
          title: ACE-III
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 100.0
          description: Addenbrooke's Cognitive Examination III total, out of 100.
        six_cit:
          title: 6CIT
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 28.0
          description: Six-item Cognitive Impairment Test total, out of 28.
        rudas:
          title: RUDAS
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Rowland Universal Dementia Assessment Scale total, out of 30.
        gpcog:
          title: GPCOG
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 9.0
          description: General Practitioner Assessment of Cognition total, out of 9. The patient's section only.
        iqcode:
          title: IQCODE
          type:
          - number
          - 'null'
          minimum: 1.0
          maximum: 5.0
          description: Informant Questionnaire on Cognitive Decline in the Elderly total, out of 5. The mean of
            its items.
        blessed:
          title: Blessed test
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 28.0
          description: Blessed Orientation-Memory-Concentration test total, out of 28.
        learning_disability:
          title: Down syndrome or a learning disability
          type:
          - boolean
          - 'null'
        parkinsons_disease:
          title: Parkinson's disease
          type:
          - boolean
          - 'null'
        care_home:
          title: Lives in a care home
          type:
          - boolean
          - 'null'
        palliative_care:
          title: In palliative care
          type:
          - boolean
          - 'null'
      required:
      - age
      - sex
      - education_years
      - parent_with_dementia
      - diabetes
      - depression
      - stroke_or_tia
      - hypertension
      - high_cholesterol
      - lives_alone
      additionalProperties: false
    Inputs-ukbdrs-apoe:
      type: object
      properties:
        age:
          title: Age
          type: number
          minimum: 0.0
          maximum: 120.0
          description: In years. Scored from 50 to 73 years.
        sex:
          title: Sex
          type: string
          enum:
          - female
          - male
        education_years:
          title: Education
          type: number
          minimum: 0.0
          maximum: 40.0
          description: In years. Years of full-time education.
        parent_with_dementia:
          title: Parent with dementia
          type: boolean
        diabetes:
          title: Diabetes
          type: boolean
          description: Type 1 or 2.
        depression:
          title: Depression
          type: boolean
          description: Past or present, or taking antidepressants.
        stroke_or_tia:
          title: Stroke or TIA
          type: boolean
        hypertension:
          title: Hypertension
          type: boolean
          description: Reported, diagnosed or treated.
        high_cholesterol:
          title: High cholesterol
          type: boolean
          description: Reported, diagnosed or taking a statin.
        lives_alone:
          title: Lives alone
          type: boolean
        apoe_e4_carrier:
          title: APOE e4 carrier
          type: boolean
          description: One or two e4 alleles.
        deprivation_fifth:
          title: Deprivation fifth
          type:
          - integer
          - 'null'
          minimum: 1.0
          maximum: 5.0
          description: Townsend fifth of the home area, from 1 (least deprived) to 5 (most).
        dementia:
          title: Known dementia
          type:
          - boolean
          - 'null'
          description: A diagnosis of dementia, of any cause.
        memory_complaint:
          title: Memory complaint or MCI
          type:
          - boolean
          - 'null'
        moca:
          title: MoCA
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Montreal Cognitive Assessment total, out of 30. It is never converted to an MMSE.
        mmse:
          title: MMSE
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Mini-Mental State Examination total, out of 30.
        dementia_medicine:
          title: Dementia medicine
          type:
          - boolean
          - 'null'
          description: Donepezil, galantamine, rivastigmine, memantine or the like, now or in the past.
        memory_referral:
          title: Referred to a memory service
          type:
          - boolean
          - 'null'
          description: Referred or seen within the past year.
        mini_cog:
          title: Mini-Cog
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 5.0
          description: Mini-Cog total, out of 5.
        ad8:
          title: AD8
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 8.0
          description: Eight-item informant interview total, out of 8.
        slums:
          title: SLUMS
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Saint Louis University Mental Status total, out of 30.
        ace_iii:
          title: ACE-III
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 100.0
          description: Addenbrooke's Cognitive Examination III total, out of 100.
        six_cit:
          title: 6CIT
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 28.0
          description: Six-item Cognitive Impairment Test total, out of 28.
        rudas:
          title: RUDAS
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 30.0
          description: Rowland Universal Dementia Assessment Scale total, out of 30.
        gpcog:
          title: GPCOG
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 9.0
          description: General Practitioner Assessment of Cognition total, out of 9. The patient's section only.
        iqcode:
          title: IQCODE
          type:
          - number
          - 'null'
          minimum: 1.0
          maximum: 5.0
          description: Informant Questionnaire on Cognitive Decline in the Elderly total, out of 5. The mean of
            its items.
        blessed:
          title: Blessed test
          type:
          - integer
          - 'null'
          minimum: 0.0
          maximum: 28.0
          description: Blessed Orientation-Memory-Concentration test total, out of 28.
        learning_disability:
          title: Down syndrome or a learning disability
          type:
          - boolean
          - 'null'
        parkinsons_disease:
          title: Parkinson's disease
          type:
          - boolean
          - 'null'
        care_home:
          title: Lives in a care home
          type:
          - boolean
          - 'null'
        palliative_care:
          title: In palliative care
          type:
          - boolean
          - 'null'
      required:
      - age
      - sex
      - education_years
      - parent_with_dementia
      - diabetes
      - depression
      - stroke_or_tia
      - hypertension
      - high_cholesterol
      - lives_alone
      - apoe_e4_carrier
      additionalProperties: false
    Record:
      type: object
      properties:
        id:
          maxLength: 256
          type:
          - string
          - integer
          - 'null'
        inputs:
          description: The inputs that the model's manifest lists.
          type: object
      required:
      - inputs
      additionalProperties: false
    Batch:
      type: object
      properties:
        records:
          maxItems: 100000
          description: Records, each as for /score. Anything else gets an `invalid` result.
          type: array
          items: {}
      required:
      - records
      additionalProperties: false
    Patient:
      type: object
      properties:
        inputs:
          default: null
          type:
          - object
          - 'null'
        bundle:
          default: null
          type:
          - object
          - 'null'
        banner:
          default: false
          description: 'True adds `patient`: the current name and number of the chart''s patient.'
          type: boolean
      additionalProperties: false
    HookContext:
      type: object
      properties:
        userId:
          type: string
          pattern: ^(https?://[^\x00-\x20]+/)?[A-Z][A-Za-z]+/[^/\x00-\x20]+$
        patientId:
          type: string
          minLength: 1
          maxLength: 256
      required:
      - patientId
      - userId
    FhirAuthorization:
      type: object
      properties:
        access_token:
          type: string
        scope:
          type:
          - string
          - 'null'
          default: null
      required:
      - access_token
    HookCall:
      type: object
      properties:
        hook:
          type: string
          enum:
          - patient-view
        context:
          $ref: '#/components/schemas/HookContext'
        fhirServer:
          type:
          - string
          - 'null'
          default: null
        fhirAuthorization:
          default: null
          anyOf:
          - $ref: '#/components/schemas/FhirAuthorization'
          - type: 'null'
        prefetch:
          default: null
          type:
          - object
          - 'null'
      required:
      - context
      - hook
    ReasonCoding:
      type: object
      properties:
        code:
          type:
          - string
          - 'null'
          default: null
    OverrideReason:
      type: object
      properties:
        reason:
          default: null
          anyOf:
          - $ref: '#/components/schemas/ReasonCoding'
          - type: 'null'
    AcceptedSuggestion:
      type: object
      properties:
        id:
          type:
          - string
          - 'null'
          default: null
    CardFeedback:
      type: object
      properties:
        card:
          type: string
        outcome:
          type: string
          enum:
          - accepted
          - overridden
        overrideReason:
          default: null
          anyOf:
          - $ref: '#/components/schemas/OverrideReason'
          - type: 'null'
        overrideReasons:
          default: null
          anyOf:
          - $ref: '#/components/schemas/OverrideReason'
          - type: 'null'
        acceptedSuggestions:
          type:
          - array
          - 'null'
          default: null
          items:
            $ref: '#/components/schemas/AcceptedSuggestion'
        outcomeTimestamp:
          type:
          - string
          - 'null'
          default: null
      required:
      - card
      - outcome
    Feedback:
      type: object
      properties:
        feedback:
          type: array
          maxItems: 1000
          items:
            $ref: '#/components/schemas/CardFeedback'
      required:
      - feedback
    RecordResult:
      title: RecordResult
      description: One record's result, with the id that was sent. A refusal has `errors` and no number.
      type: object
      properties:
        advice:
          type: array
          items:
            type: string
        age_group:
          $ref: '#/components/schemas/AgeGroup'
        as_of:
          type: string
        assumed_absent:
          type: array
          items:
            type: string
        average:
          type: number
        band:
          anyOf:
          - enum:
            - high
            - low
            - raised
          - type: 'null'
        baseline:
          $ref: '#/components/schemas/Start'
        calibration:
          anyOf:
          - $ref: '#/components/schemas/Evidence'
          - type: 'null'
        contributions:
          type: array
          items:
            $ref: '#/components/schemas/Contribution'
        curve:
          type: array
          items:
            $ref: '#/components/schemas/CurvePoint'
        errors:
          type: array
          items:
            $ref: '#/components/schemas/InputError'
        estimate:
          type: number
        explanation:
          type: string
        figure:
          type: string
        findings:
          type: array
          items:
            $ref: '#/components/schemas/ShownFinding'
        horizon_years:
          anyOf:
          - type: number
          - type: 'null'
        id:
          anyOf:
          - type: string
          - type: integer
        inputs:
          type: object
          additionalProperties:
            anyOf:
            - type: boolean
            - type: integer
            - type: number
            - type: string
            - type: 'null'
        interval:
          $ref: '#/components/schemas/Interval'
        missing:
          type: array
          items:
            type: string
        modalities:
          type: array
          items:
            $ref: '#/components/schemas/ModalityContribution'
        model:
          $ref: '#/components/schemas/ModelReference'
        outcome:
          type: string
        population_risk:
          anyOf:
          - type: number
          - type: 'null'
        probability:
          type: number
        question:
          type: string
        score:
          type: number
        sources:
          type: array
          items:
            $ref: '#/components/schemas/Source'
        status:
          enum:
          - ineligible
          - insufficient_data
          - invalid
          - scored
        validation:
          type: string
        warnings:
          type: array
          items:
            type: string
      required:
      - advice
      - horizon_years
      - model
      - outcome
      - question
      - status
      - validation
    AgeGroup:
      title: AgeGroup
      description: The rate seen at the patient's age, with its 95% interval.
      type: object
      properties:
        ages:
          type: string
        high:
          type: number
        low:
          type: number
        observed:
          type: number
      required:
      - ages
      - high
      - low
      - observed
    Start:
      title: Start
      description: The baseline from which contributions add up.
      type: object
      properties:
        estimate:
          type: number
        probability:
          type: number
        score:
          type: number
      required:
      - score
    Evidence:
      title: Evidence
      description: The rate observed among people given this risk, with its 95% interval.
      type: object
      properties:
        high:
          anyOf:
          - type: number
          - type: 'null'
        low:
          anyOf:
          - type: number
          - type: 'null'
        observed:
          type: number
      required:
      - high
      - low
      - observed
    Contribution:
      title: Contribution
      description: A sequence model adds one for each code, valued at its number of visits, and `interaction`.
      type: object
      properties:
        dates:
          type: array
          items:
            type: string
        estimate:
          type: number
        input:
          type: string
        label:
          type: string
        probability:
          type: number
        score:
          type: number
        value:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          - type: 'null'
      required:
      - input
      - score
      - value
    CurvePoint:
      title: CurvePoint
      description: The risk of dementia by a year, and of dying without it.
      type: object
      properties:
        death:
          type: number
        probability:
          type: number
        years:
          type: number
      required:
      - death
      - probability
      - years
    InputError:
      title: InputError
      type: object
      properties:
        input:
          type: string
        message:
          type: string
      required:
      - input
      - message
    ShownFinding:
      title: ShownFinding
      description: A finding as answers give it. Programs branch on `code`, and people read `text`.
      type: object
      properties:
        code:
          type: string
        input:
          anyOf:
          - type: string
          - type: 'null'
        text:
          type: string
      required:
      - code
      - input
      - text
    Interval:
      title: Interval
      type: object
      properties:
        high:
          type: number
        low:
          type: number
      required:
      - high
      - low
    ModalityContribution:
      title: ModalityContribution
      description: The sum of the contributions of one modality's inputs.
      type: object
      properties:
        estimate:
          type: number
        modality:
          type: string
        probability:
          type: number
        score:
          type: number
      required:
      - modality
      - score
    ModelReference:
      title: ModelReference
      type: object
      properties:
        id:
          type: string
        version:
          type: string
      required:
      - id
      - version
    Source:
      title: Source
      description: The record in a chart behind an input.
      type: object
      properties:
        date:
          anyOf:
          - type: string
          - type: 'null'
        input:
          type: string
        resource:
          anyOf:
          - type: string
          - type: 'null'
        value:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
      required:
      - date
      - input
      - resource
      - value
    Assessed:
      title: Assessed
      type: object
      properties:
        advice:
          type: array
          items:
            type: string
        chart:
          $ref: '#/components/schemas/Citation'
        form:
          $ref: '#/components/schemas/Guidance'
        handout:
          $ref: '#/components/schemas/Handout'
        patient:
          $ref: '#/components/schemas/Banner'
        results:
          type: array
          items:
            $ref: '#/components/schemas/Result'
        summary:
          $ref: '#/components/schemas/Summary'
      required:
      - advice
      - form
      - results
      - summary
    Citation:
      title: Citation
      description: What a result says of the chart that it was read from.
      type: object
      properties:
        as_of:
          type: string
        assumed_absent:
          type: array
          items:
            type: string
        sources:
          type: array
          items:
            $ref: '#/components/schemas/Source'
      required: []
    Guidance:
      title: Guidance
      description: '`asks` is what to answer next, `flags` the values to check, and `implied` what follows from
        others.'
      type: object
      properties:
        asks:
          type: array
          items:
            $ref: '#/components/schemas/Request'
        flags:
          type: array
          items:
            $ref: '#/components/schemas/ShownFinding'
        implied:
          type: array
          items:
            $ref: '#/components/schemas/Implied'
      required:
      - asks
      - flags
      - implied
    Request:
      title: Request
      type: object
      properties:
        inputs:
          type: array
          items:
            type: string
        text:
          type: string
      required:
      - inputs
      - text
    Implied:
      title: Implied
      type: object
      properties:
        input:
          type: string
        text:
          type: string
        value:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
      required:
      - input
      - text
      - value
    Handout:
      title: Handout
      description: A page for the patient, in plain language. It has a figure only in the state `risk`.
      type: object
      properties:
        about_factors:
          type: string
        explanation:
          type: array
          items:
            type: string
        factors:
          type: array
          items:
            $ref: '#/components/schemas/RiskFactor'
        message:
          type: string
        next_steps:
          type: array
          items:
            type: string
        seek_help:
          type: string
        title:
          type: string
      required:
      - about_factors
      - explanation
      - factors
      - message
      - next_steps
      - seek_help
      - title
    RiskFactor:
      title: RiskFactor
      description: Something that can be changed. `applies` is true where the patient is known to have it.
      type: object
      properties:
        applies:
          type: boolean
        code:
          type: string
        name:
          type: string
        text:
          type: string
      required:
      - applies
      - code
      - name
      - text
    Banner:
      title: Banner
      description: Each member is absent where the chart lacks it.
      type: object
      properties:
        birthDate:
          type: string
        id:
          type: string
        name:
          type: string
        recordNumber:
          type: string
      required: []
    Result:
      title: Result
      description: A refusal has `errors` and no number. A continuous outcome has `estimate` and `interval`.
      type: object
      properties:
        advice:
          type: array
          items:
            type: string
        age_group:
          $ref: '#/components/schemas/AgeGroup'
        as_of:
          type: string
        assumed_absent:
          type: array
          items:
            type: string
        average:
          type: number
        band:
          anyOf:
          - enum:
            - high
            - low
            - raised
          - type: 'null'
        baseline:
          $ref: '#/components/schemas/Start'
        calibration:
          anyOf:
          - $ref: '#/components/schemas/Evidence'
          - type: 'null'
        contributions:
          type: array
          items:
            $ref: '#/components/schemas/Contribution'
        curve:
          type: array
          items:
            $ref: '#/components/schemas/CurvePoint'
        errors:
          type: array
          items:
            $ref: '#/components/schemas/InputError'
        estimate:
          type: number
        explanation:
          type: string
        figure:
          type: string
        findings:
          type: array
          items:
            $ref: '#/components/schemas/ShownFinding'
        horizon_years:
          anyOf:
          - type: number
          - type: 'null'
        interval:
          $ref: '#/components/schemas/Interval'
        missing:
          type: array
          items:
            type: string
        modalities:
          type: array
          items:
            $ref: '#/components/schemas/ModalityContribution'
        model:
          $ref: '#/components/schemas/ModelReference'
        outcome:
          type: string
        population_risk:
          anyOf:
          - type: number
          - type: 'null'
        probability:
          type: number
        question:
          type: string
        score:
          type: number
        sources:
          type: array
          items:
            $ref: '#/components/schemas/Source'
        status:
          enum:
          - ineligible
          - insufficient_data
          - invalid
          - scored
        validation:
          type: string
        warnings:
          type: array
          items:
            type: string
      required:
      - advice
      - horizon_years
      - model
      - outcome
      - question
      - status
      - validation
    Summary:
      title: Summary
      description: '`lead` and `band` are null unless the state is `risk`, and `reason` unless it is `not_assessed`.'
      type: object
      properties:
        band:
          anyOf:
          - enum:
            - high
            - low
            - raised
          - type: 'null'
        findings:
          type: array
          items:
            $ref: '#/components/schemas/ShownFinding'
        headline:
          type: string
        lead:
          anyOf:
          - type: string
          - type: 'null'
        next_steps:
          type: array
          items:
            $ref: '#/components/schemas/NextStep'
        reason:
          anyOf:
          - enum:
            - chart_incomplete
            - deceased
            - figures_mislead
            - inputs_missing
            - invalid
            - no_model
          - type: 'null'
        state:
          enum:
          - known_dementia
          - needs_assessment
          - not_assessed
          - risk
      required:
      - band
      - findings
      - headline
      - lead
      - next_steps
      - reason
      - state
    NextStep:
      title: NextStep
      type: object
      properties:
        code:
          type: string
        text:
          type: string
      required:
      - code
      - text
    OpenedRow:
      title: OpenedRow
      description: 'One patient of a list in full: what /v1/assess gives, and their row as the whole list has it.'
      type: object
      properties:
        advice:
          type: array
          items:
            type: string
        chart:
          $ref: '#/components/schemas/Citation'
        form:
          $ref: '#/components/schemas/Guidance'
        handout:
          $ref: '#/components/schemas/Handout'
        patient:
          $ref: '#/components/schemas/Banner'
        results:
          type: array
          items:
            $ref: '#/components/schemas/Result'
        row:
          $ref: '#/components/schemas/AssessedRow'
        summary:
          $ref: '#/components/schemas/Summary'
      required:
      - advice
      - form
      - results
      - row
      - summary
    AssessedRow:
      title: AssessedRow
      description: One patient of a list. `row` counts patients from 1, and `probability` is the risk that leads.
      type: object
      properties:
        estimate:
          $ref: '#/components/schemas/dementia_risk.web.routes.table_rows.Estimate'
        id:
          anyOf:
          - type: string
          - type: 'null'
        inputs:
          type: object
          additionalProperties:
            anyOf:
            - type: boolean
            - type: integer
            - type: number
            - type: string
            - type: 'null'
        probability:
          anyOf:
          - type: number
          - type: 'null'
        row:
          type: integer
        summary:
          $ref: '#/components/schemas/Summary'
        table_findings:
          type: array
          items:
            type: string
        unreadable:
          type: object
          additionalProperties:
            type: string
      required:
      - id
      - probability
      - row
      - summary
    dementia_risk.web.routes.table_rows.Estimate:
      title: Estimate
      description: The answer of a model that never leads. `value` is its probability, or its estimate of an amount.
      type: object
      properties:
        band:
          anyOf:
          - enum:
            - high
            - low
            - raised
          - type: 'null'
        figure:
          anyOf:
          - type: string
          - type: 'null'
        value:
          type: number
      required:
      - band
      - figure
      - value
    ProposedMatch:
      title: ProposedMatch
      description: '`ready` is false while a sheet must be chosen, a column needs an answer, or none gives an input.'
      type: object
      properties:
        column_file:
          type: string
        inputs:
          type: array
          items:
            $ref: '#/components/schemas/Input'
        match:
          $ref: '#/components/schemas/TableMatch'
        parts:
          type: array
          items:
            type: string
        ready:
          type: boolean
      required:
      - column_file
      - inputs
      - match
      - parts
      - ready
    Input:
      title: Input
      type: object
      properties:
        name:
          type: string
        type:
          enum:
          - boolean
          - category
          - integer
          - number
        label:
          type: string
        unit:
          anyOf:
          - type: string
          - type: 'null'
          default: null
        help:
          anyOf:
          - type: string
          - type: 'null'
          default: null
        role:
          enum:
          - eligibility
          - predictor
          default: predictor
        optional:
          type: boolean
          default: false
        default:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          - type: 'null'
          default: null
        values:
          type: array
          items:
            type: string
          default: []
        valid:
          anyOf:
          - type: array
            minItems: 2
            maxItems: 2
            prefixItems:
            - type: number
            - type: number
            items: false
          - type: 'null'
          default: null
        supported:
          anyOf:
          - type: array
            minItems: 2
            maxItems: 2
            prefixItems:
            - type: number
            - type: number
            items: false
          - type: 'null'
          default: null
        trained:
          anyOf:
          - type: array
            minItems: 2
            maxItems: 2
            prefixItems:
            - type: number
            - type: number
            items: false
          - type: 'null'
          default: null
        unseen:
          type: array
          items:
            anyOf:
            - type: boolean
            - type: integer
            - type: number
            - type: string
          default: []
        completed_years:
          type: boolean
          default: false
        chart:
          anyOf:
          - anyOf:
            - $ref: '#/components/schemas/Age'
            - $ref: '#/components/schemas/Sex'
            - $ref: '#/components/schemas/Latest'
            - $ref: '#/components/schemas/Present'
            discriminator:
              propertyName: kind
              mapping:
                age: '#/components/schemas/Age'
                sex: '#/components/schemas/Sex'
                latest: '#/components/schemas/Latest'
                present: '#/components/schemas/Present'
          - type: 'null'
          default: null
        coding:
          anyOf:
          - $ref: '#/components/schemas/Coding'
          - type: 'null'
          default: null
        distribution:
          anyOf:
          - $ref: '#/components/schemas/Histogram'
          - type: 'null'
          default: null
        modality:
          anyOf:
          - type: string
          - type: 'null'
          default: null
      required:
      - name
      - type
      - label
      additionalProperties: false
    Age:
      title: Age
      description: Completed years on the day of assessment.
      type: object
      properties:
        kind:
          enum:
          - age
      required:
      - kind
      additionalProperties: false
    Sex:
      title: Sex
      description: '`female` or `male`, as the chart records it.'
      type: object
      properties:
        kind:
          enum:
          - sex
      required:
      - kind
      additionalProperties: false
    Latest:
      title: Latest
      description: The latest exact value of a code set within a look-back, in a UCUM unit.
      type: object
      properties:
        kind:
          enum:
          - latest
        code_set:
          type: string
        unit:
          anyOf:
          - type: string
          - type: 'null'
          default: null
        within_years:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        not_inpatient:
          type: boolean
          default: false
      required:
      - kind
      - code_set
      additionalProperties: false
    Present:
      title: Present
      description: Whether any of the code sets occurs within a look-back.
      type: object
      properties:
        kind:
          enum:
          - present
        code_sets:
          type: array
          items:
            type: string
        within_years:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
      required:
      - kind
      - code_sets
      additionalProperties: false
    Coding:
      title: Coding
      description: How a site's own export writes an input.
      type: object
      properties:
        column:
          type: string
        map:
          type: object
          additionalProperties:
            anyOf:
            - type: boolean
            - type: integer
            - type: number
            - type: string
          default: {}
        missing_codes:
          type: array
          items:
            type: string
          default: []
      required:
      - column
      additionalProperties: false
    Histogram:
      title: Histogram
      description: Shares of the training population. A value equal to an edge falls in the bin above it.
      type: object
      properties:
        edges:
          type: array
          items:
            type: number
        shares:
          type: array
          items:
            type: number
        missing_share:
          type: number
          default: 0.0
      required:
      - edges
      - shares
      additionalProperties: false
    TableMatch:
      title: TableMatch
      description: How a table is read.
      type: object
      properties:
        sheet:
          anyOf:
          - type: string
          - type: 'null'
        sheets:
          type: array
          items:
            type: string
        id:
          anyOf:
          - type: string
          - type: 'null'
        columns:
          type: array
          items:
            $ref: '#/components/schemas/ColumnMatch'
        notes:
          type: array
          items:
            type: string
      required:
      - sheet
      - sheets
      - id
      - columns
      - notes
    ColumnMatch:
      title: ColumnMatch
      description: What one column is taken for. A column appears once for each input that it feeds.
      type: object
      properties:
        header:
          type: string
        input:
          anyOf:
          - type: string
          - type: 'null'
        certainty:
          enum:
          - given
          - ignored
          - likely
          - none
          - sure
        needs_answer:
          type: boolean
        why:
          type: string
        samples:
          type: array
          items:
            type: string
        codes:
          anyOf:
          - $ref: '#/components/schemas/Coding'
          - type: 'null'
          default: null
        values:
          type: array
          items:
            type: string
          default: []
        unreadable:
          type: array
          items:
            type: string
          default: []
      required:
      - header
      - input
      - certainty
      - needs_answer
      - why
      - samples
    ProblemDetails:
      title: ProblemDetails
      description: RFC 9457 problem details.
      type: object
      properties:
        advice:
          type: array
          items:
            type: string
        code:
          type: string
        detail:
          type: string
        errors:
          type: array
          items:
            $ref: '#/components/schemas/InputError'
        findings:
          type: array
          items:
            $ref: '#/components/schemas/ShownFinding'
        match:
          type: object
        model:
          $ref: '#/components/schemas/ModelReference'
        status:
          type: integer
        title:
          type: string
        type:
          type: string
        warnings:
          type: array
          items:
            type: string
      required:
      - advice
      - code
      - detail
      - errors
      - status
      - title
      - type
    Manifest:
      title: Manifest
      type: object
      properties:
        format:
          type: integer
          default: 2
        id:
          type: string
          maxLength: 64
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
        version:
          type: string
        title:
          type: string
        question:
          type: string
        graph_sha256:
          type: string
        input_kind:
          enum:
          - sequence
          - table
          default: table
        sequence:
          $ref: '#/components/schemas/SequenceRules'
        method:
          type: string
        clinical_use:
          type: boolean
          default: true
        outcome:
          $ref: '#/components/schemas/Outcome'
        curve_years:
          type: array
          items:
            anyOf:
            - type: integer
            - type: number
          default: []
        family:
          anyOf:
          - type: string
          - type: 'null'
          default: null
        population_average:
          type: boolean
          default: false
        population:
          $ref: '#/components/schemas/Population'
        inputs:
          type: array
          items:
            $ref: '#/components/schemas/Input'
        most_missing:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        baseline:
          $ref: '#/components/schemas/Baseline'
        explanation:
          $ref: '#/components/schemas/Explanation'
          default:
            method: exact Shapley values
            relative_error: null
        population_risk:
          anyOf:
          - type: number
            minimum: 0
            maximum: 1
          - type: 'null'
          default: null
        risk_distribution:
          anyOf:
          - $ref: '#/components/schemas/Histogram'
          - type: 'null'
          default: null
        calibration:
          anyOf:
          - $ref: '#/components/schemas/CalibrationCurve'
          - type: 'null'
          default: null
        bands:
          anyOf:
          - $ref: '#/components/schemas/Bands'
          - type: 'null'
          default: null
        age_rates:
          type: array
          items:
            $ref: '#/components/schemas/AgeRate'
          default: []
        validation:
          $ref: '#/components/schemas/Validation'
        cautions:
          type: array
          items:
            type: string
          default: []
        limits:
          type: array
          items:
            type: string
          default: []
        data:
          $ref: '#/components/schemas/Credit'
      required:
      - id
      - version
      - title
      - question
      - graph_sha256
      - method
      - outcome
      - population
      - inputs
      - baseline
      - validation
      - data
      additionalProperties: false
    SequenceRules:
      title: SequenceRules
      description: Which of a patient's records a model reads.
      type: object
      properties:
        target:
          enum:
          - horizon
          - next_visit
        domains:
          type: array
          items:
            enum:
            - condition
            - drug
            - measurement
            - observation
            - procedure
        look_back_days:
          type: integer
          minimum: 1
          maximum: 50000
        fewest_visits:
          type: integer
          minimum: 1
          maximum: 50000
        most_visits:
          type: integer
          minimum: 1
          maximum: 50000
        fewest_known_share:
          type: number
          minimum: 0
          maximum: 1
          default: 0.5
      required:
      - target
      - domains
      - look_back_days
      - fewest_visits
      - most_visits
      additionalProperties: false
    Outcome:
      title: Outcome
      type: object
      properties:
        kind:
          enum:
          - continuous
          - risk
          default: risk
        description:
          type: string
        horizon_years:
          anyOf:
          - type: integer
          - type: number
          - type: 'null'
          default: null
        unit:
          anyOf:
          - type: string
          - type: 'null'
          default: null
        interval_coverage:
          anyOf:
          - type: number
          - type: 'null'
          default: null
      required:
      - description
      additionalProperties: false
    Population:
      title: Population
      type: object
      properties:
        description:
          type: string
        excludes:
          type: array
          items:
            enum:
            - dementia
            - signs_of_impairment
          default: []
      required:
      - description
      additionalProperties: false
    Baseline:
      title: Baseline
      description: Where contributions start from. `value` is the probability or estimate at the baseline score.
      type: object
      properties:
        description:
          type: string
        score:
          type: number
        value:
          type: number
      required:
      - description
      - score
      - value
      additionalProperties: false
    Explanation:
      title: Explanation
      type: object
      properties:
        method:
          type: string
          default: exact Shapley values
        relative_error:
          anyOf:
          - type: number
          - type: 'null'
          default: null
      required: []
      additionalProperties: false
    CalibrationCurve:
      title: CalibrationCurve
      description: 'The rate observed at each predicted risk: joined by lines, or `stepped` from each risk upwards.'
      type: object
      properties:
        method:
          type: string
        predicted:
          type: array
          items:
            type: number
            minimum: 0
            maximum: 1
        observed:
          type: array
          items:
            type: number
            minimum: 0
            maximum: 1
        low:
          anyOf:
          - type: array
            items:
              type: number
              minimum: 0
              maximum: 1
          - type: 'null'
          default: null
        high:
          anyOf:
          - type: array
            items:
              type: number
              minimum: 0
              maximum: 1
          - type: 'null'
          default: null
        stepped:
          type: boolean
          default: false
      required:
      - method
      - predicted
      - observed
      additionalProperties: false
    Bands:
      title: Bands
      type: object
      properties:
        raised:
          $ref: '#/components/schemas/Threshold'
        high:
          $ref: '#/components/schemas/Threshold'
        low_withheld_from_age:
          anyOf:
          - type: number
          - type: 'null'
          default: null
      required:
      - raised
      - high
      additionalProperties: false
    Threshold:
      title: Threshold
      description: Where a band starts, and what happened in validation to people at or above it.
      type: object
      properties:
        risk:
          type: number
          minimum: 0
          maximum: 1
        reason:
          type: string
        share_flagged:
          anyOf:
          - type: number
          - type: 'null'
          default: null
        sensitivity:
          anyOf:
          - type: number
          - type: 'null'
          default: null
        specificity:
          anyOf:
          - type: number
          - type: 'null'
          default: null
        positive_predictive_value:
          anyOf:
          - type: number
          - type: 'null'
          default: null
        negative_predictive_value:
          anyOf:
          - type: number
          - type: 'null'
          default: null
      required:
      - risk
      - reason
      additionalProperties: false
    AgeRate:
      title: AgeRate
      description: The rate seen from `from_age` up to the next group, for a model whose data had no ages.
      type: object
      properties:
        from_age:
          type: number
        ages:
          type: string
        observed:
          type: number
          minimum: 0
          maximum: 1
        low:
          type: number
          minimum: 0
          maximum: 1
        high:
          type: number
          minimum: 0
          maximum: 1
      required:
      - from_age
      - ages
      - observed
      - low
      - high
      additionalProperties: false
    Validation:
      title: Validation
      type: object
      properties:
        level:
          enum:
          - external
          - internal
          - published
        summary:
          type: string
        people:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        events:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        metrics:
          type: object
          additionalProperties:
            $ref: '#/components/schemas/dementia_risk.model.manifest.Estimate'
          default: {}
      required:
      - level
      - summary
      additionalProperties: false
    dementia_risk.model.manifest.Estimate:
      title: Estimate
      description: A figure and its 95% interval, whose bounds are null where unpublished.
      type: object
      properties:
        value:
          type: number
        low:
          anyOf:
          - type: number
          - type: 'null'
          default: null
        high:
          anyOf:
          - type: number
          - type: 'null'
          default: null
      required:
      - value
      additionalProperties: false
    Credit:
      title: Credit
      type: object
      properties:
        source:
          type: string
        terms:
          anyOf:
          - type: string
          - type: 'null'
          default: null
        simulated:
          type: boolean
          default: false
      required:
      - source
      additionalProperties: false
    CodedEvent:
      title: CodedEvent
      description: A row of an OMOP table of events. `visit_date` is the day on which its visit began.
      type: object
      properties:
        domain:
          enum:
          - condition
          - drug
          - measurement
          - observation
          - procedure
        concept_id:
          type: integer
          minimum: 0
          maximum: 9223372036854775807
        date:
          type: string
          format: date
        visit_date:
          anyOf:
          - type: string
            format: date
          - type: 'null'
          default: null
      required:
      - domain
      - concept_id
      - date
      additionalProperties: false
    Layout:
      title: Layout
      description: The questions that come first, and the entries that an assessment takes besides the inputs.
      type: object
      properties:
        entries:
          type: array
          items:
            $ref: '#/components/schemas/Entry'
        first:
          type: array
          items:
            $ref: '#/components/schemas/Question'
      required:
      - entries
      - first
    Entry:
      title: Entry
      description: An entry that stands for the input `answers`. If `models` lists any, it does so for those alone.
      type: object
      properties:
        answers:
          type: string
        models:
          type: array
          items:
            type: string
        rule:
          $ref: '#/components/schemas/Input'
      required:
      - answers
      - models
      - rule
    Question:
      title: Question
      type: object
      properties:
        input:
          type: string
        text:
          anyOf:
          - type: string
          - type: 'null'
      required:
      - input
      - text
  responses:
    '400':
      description: The body is not JSON or a whole form, is nested too deep, or is not a hook call.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/ProblemDetails'
    '401':
      description: No valid key or token.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/ProblemDetails'
    '404':
      description: No such model.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/ProblemDetails'
    '408':
      description: The body arrived too slowly.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/ProblemDetails'
    '412':
      description: The chart was not prefetched whole and could not be fetched.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/ProblemDetails'
    '413':
      description: The body is over a limit.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/ProblemDetails'
    '415':
      description: The body is compressed, or is multipart but not a form.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/ProblemDetails'
    '422':
      description: 'No number can be given: `code` is `invalid`, `ineligible` or `insufficient_data`.'
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/ProblemDetails'
    '503':
      description: The service is at its limit. Try again after Retry-After.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/ProblemDetails'
  securitySchemes:
    bearer:
      type: http
      scheme: bearer
      description: An API key or a token. Needed once the site has configured any.
