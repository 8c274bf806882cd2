source: shipped
name: Haberman survival
credit: Haberman (1976), UCI 43, CC BY 4.0
files: {all: haberman.csv}
target: class
