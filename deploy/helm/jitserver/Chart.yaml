apiVersion: v2
name: jitserver
description: A remote optimising JIT compiler for unmodified OpenJDK
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.23.0-0"
