package expr

import (
	"cmp"
	"os"
	"os/user"
)

// sessionFunctions name where and for whom a query runs.
func sessionFunctions() []function {
	fact := func(name, meaning string, value func() string, aliases ...string) function {
		return function{
			name: name, aliases: aliases, doc: name + "() is " + meaning + ".",
			expand: func([]*Expr) (*Expr, error) { return stringLiteral(value()), nil },
		}
	}
	return []function{
		fact("current_catalog", "'spark_catalog'", func() string { return "spark_catalog" }),
		fact("current_schema", "the database that USE chose, and at first 'default'", func() string { return "default" }, "current_database"),
		fact("current_user", "the name of the user who runs the process", userName, "user", "session_user"),
		fact("version", "the version of Spark whose answers dovetail gives, and 'dovetail'", func() string { return "4.1.2 dovetail" }),
	}
}

func userName() string {
	name := os.Getenv("USER")
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	return cmp.Or(os.Getenv("SPARK_USER"), name)
}
