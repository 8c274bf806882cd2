source: shipped  # uci takes it from the UCI repository instead
name: red and white Wine Quality
credit: Cortez, Cerdeira, Almeida, Matos and Reis (2009), Wine Quality, UCI 186, CC BY 4.0
files: {red: winequality-red.csv, white: winequality-white.csv}
id: 186
color: null
target: quality
threshold: 6
