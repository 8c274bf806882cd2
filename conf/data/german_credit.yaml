source: shipped
name: German credit
credit: Hofmann (1994), UCI 144, CC BY 4.0
files: {all: german_credit.csv}
target: class
