// Command orders writes the example's SQLite database to the file that it is given.
package main

import (
	"database/sql"
	_ "embed"
	"errors"
	"log"
	"os"

	_ "modernc.org/sqlite"
)

//go:embed orders.sql
var script string

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: orders FILE")
	}
	if err := create(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func create(file string) error {
	db, err := sql.Open("sqlite", file)
	if err != nil {
		return err
	}
	_, err = db.Exec(script)
	return errors.Join(err, db.Close())
}
