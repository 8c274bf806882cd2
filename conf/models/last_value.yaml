last_value:
  label: Last value
  estimator:
    _target_: pipeline.fitted.last_value.LastValue
  cost: {}
