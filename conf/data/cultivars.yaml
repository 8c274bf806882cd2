source: sklearn
name: Wine cultivars
credit: Aeberhard and Forina (1992), UCI 109, as shipped with scikit-learn
loader: wine
target: target
