source: shipped
name: Breast cancer (original)
credit: Wolberg (1990), UCI 15, CC BY 4.0; the 683 complete rows
files: {all: wisconsin.csv}
target: class
