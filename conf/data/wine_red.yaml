source: shipped  # uci takes it from the UCI repository instead
name: red Wine Quality
credit: Cortez, Cerdeira, Almeida, Matos and Reis (2009), Wine Quality, UCI 186, CC BY 4.0
files: {red: winequality-red.csv}
id: 186
color: red
target: quality
threshold: 6
