// Command database runs a SQL script into a SQLite file, for the examples that look things up.
package main

import (
	"database/sql"
	"errors"
	"log"
	"os"

	_ "modernc.org/sqlite"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: database SCRIPT FILE")
	}
	if err := create(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func create(scriptFile, file string) error {
	script, err := os.ReadFile(scriptFile)
	if err != nil {
		return err
	}
	db, err := sql.Open("sqlite", file)
	if err != nil {
		return err
	}
	_, err = db.Exec(string(script)) //nolint:gosec // running the script is the job
	return errors.Join(err, db.Close())
}
