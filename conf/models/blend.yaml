blend:
  label: Blend
  estimator:
    _target_: pipeline.fitted.blend.Blend  # of the study's other models
  cost: {}
