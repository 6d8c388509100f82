package bind

import "encoding/json"

// commentField is the part of a column's metadata that SQL can set. As in Spark, a comment travels through a query
// as metadata.
type commentField struct {
	Comment string `json:"comment"`
}

// CommentMetadata returns the metadata of a column that has just the comment, or "" if that is empty.
func CommentMetadata(comment string) string {
	if comment == "" {
		return ""
	}
	encoded, _ := json.Marshal(commentField{Comment: comment}) // A string always has an encoding.
	return string(encoded)
}

// CommentIn returns the comment in a column's metadata, or "".
func CommentIn(metadata string) string {
	var field commentField
	if json.Unmarshal([]byte(metadata), &field) != nil {
		return ""
	}
	return field.Comment
}
