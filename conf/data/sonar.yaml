source: shipped
name: Sonar
credit: Sejnowski and Gorman (1988), UCI 151, CC BY 4.0; rounded to three decimals
files: {all: sonar.csv}
target: class
