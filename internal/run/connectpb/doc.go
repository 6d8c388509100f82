// Package connectpb is the messages and the service of Spark Connect 4.1.2.
//
// All but this file is generated from the descriptors in an installed PySpark. To generate it again,
// put first on the PATH the programs of an environment with pyspark, protobuf, grpcio and protoc.
package connectpb

//go:generate python generate.py
