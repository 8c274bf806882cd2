network:
  label: One-layer network
  simple: true
  estimator:
    _target_: pipeline.descent.LinearNetwork
    rate: 0.001
    epochs: 10000
