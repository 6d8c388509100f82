package miscfn

import (
	"cmp"
	"os"
	"os/user"

	"github.com/dovetail/dovetail/internal/expr"
)

// sessionFunctions name where and for whom a query runs.
func sessionFunctions() []expr.Function {
	fact := func(name, meaning string, value func(expr.Builder) string, aliases ...string) expr.Function {
		return expr.Function{
			Name:    name,
			Aliases: aliases,
			Doc:     name + "() is " + meaning + ".",
			Expand: func(b expr.Builder, _ []*expr.Expr) (*expr.Expr, error) {
				return expr.StringLiteral(value(b)), nil
			},
		}
	}
	schema := fact("current_schema", "the database that USE chose, and at first 'default'",
		func(b expr.Builder) string { return b.Database }, "current_database")
	schema.Title.Patterns = map[string]string{"current_database/0": "current_schema()"}
	return []expr.Function{
		fact("current_catalog", "'spark_catalog'", func(expr.Builder) string { return "spark_catalog" }),
		schema,
		fact("current_user", "the name of the user who runs the process",
			func(expr.Builder) string { return userName() }, "user", "session_user"),
		fact("version", "the version of Spark whose answers dovetail gives, and 'dovetail'", func(expr.Builder) string {
			return "4.1.2 dovetail"
		}),
	}
}

func userName() string {
	name := os.Getenv("USER")
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	return cmp.Or(os.Getenv("SPARK_USER"), name)
}
