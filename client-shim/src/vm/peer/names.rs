//! The classes and fields that the shim gives a meaning to. HotSpot looks up many more, and never uses them.

macro_rules! names {
    ($(#[$doc:meta])* $type:ident { $($variant:ident = $($name:literal)|+,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $type {
            Other,
            $($variant,)*
        }

        impl $type {
            const ALL: &[Self] = &[Self::Other, $(Self::$variant,)*];

            pub fn named(name: &[u8]) -> Self {
                match name {
                    $($($name)|+ => Self::$variant,)*
                    _ => Self::Other,
                }
            }

            /// What HotSpot holds in its place. It is never null.
            pub fn handle(self) -> usize {
                (self as usize + 1) * 8
            }

            pub fn from_handle(handle: usize) -> Self {
                Self::ALL.get((handle / 8).wrapping_sub(1)).copied().unwrap_or(Self::Other)
            }
        }
    };
}

names! {
    /// By simple name.
    Class {
        String = b"String",
        Integer = b"Integer",
        Box = b"Boolean" | b"Byte" | b"Character" | b"Short" | b"Long" | b"Float" | b"Double",
        Jvmci = b"JVMCI",
        Runtime = b"HotSpotJVMCIRuntime",
        VmField = b"VMField",
        IntrinsicMethod = b"VMIntrinsicMethod",
        FieldInfo = b"HotSpotResolvedObjectTypeImpl$FieldInfo",
        Type = b"HotSpotResolvedObjectTypeImpl",
        Method = b"HotSpotResolvedJavaMethodImpl",
        Pool = b"HotSpotConstantPool",
        MethodData = b"HotSpotMethodData",
        JavaConstant = b"JavaConstant",
        PrimitiveConstant = b"PrimitiveConstant",
        NullConstant = b"NullConstant",
        AnyObjectConstant = b"HotSpotObjectConstantImpl",
        ObjectConstant = b"IndirectHotSpotObjectConstantImpl",
        MetaspaceConstant = b"HotSpotMetaspaceConstantImpl",
        InstalledCode = b"InstalledCode" | b"HotSpotInstalledCode",
        Nmethod = b"HotSpotNmethod",
        CompiledNmethod = b"HotSpotCompiledNmethod",
        ForeignCallTarget = b"HotSpotForeignCallTarget",
        Call = b"Call",
        Infopoint = b"Infopoint",
        ImplicitExceptionDispatch = b"ImplicitExceptionDispatch",
        DataPatch = b"DataPatch",
        ConstantReference = b"ConstantReference",
        Mark = b"Mark",
        ExceptionHandler = b"ExceptionHandler",
        ReferenceMap = b"HotSpotReferenceMap",
        BytecodeFrame = b"BytecodeFrame",
        RegisterValue = b"RegisterValue",
        StackSlot = b"StackSlot",
        StackLockValue = b"StackLockValue",
        VirtualObject = b"VirtualObject",
        LeafType = b"Assumptions$LeafType",
        ConcreteSubtype = b"Assumptions$ConcreteSubtype",
        ConcreteMethod = b"Assumptions$ConcreteMethod",
        NoFinalizableSubclass = b"Assumptions$NoFinalizableSubclass",
        CallSiteTargetValue = b"Assumptions$CallSiteTargetValue",
    }
}

impl Class {
    pub fn is_subclass_of(self, other: Self) -> bool {
        use Class::*;
        match (self, other) {
            (_, Other) => false,
            (ObjectConstant, AnyObjectConstant)
            | (ObjectConstant | PrimitiveConstant | NullConstant, JavaConstant)
            | (Nmethod, InstalledCode)
            | (Call | ImplicitExceptionDispatch, Infopoint) => true,
            _ => self == other,
        }
    }
}

names! {
    /// By name alone, whatever the class.
    Field {
        Name = b"name",
        Type = b"type",
        Offset = b"offset",
        Address = b"address",
        Value = b"value",
        NameIndex = b"nameIndex",
        SignatureIndex = b"signatureIndex",
        ClassfileFlags = b"classfileFlags",
        InternalFlags = b"internalFlags",
        MetadataHandle = b"metadataHandle" | b"methodHandle" | b"constantPoolHandle",
        MetadataPointer = b"metadataPointer" | b"klassPointer" | b"methodDataPointer",
        ObjectHandle = b"objectHandle",
        Compressed = b"compressed",
        Kind = b"kind",
        Primitive = b"primitive",
        TypeChar = b"typeChar",
        FailureMessage = b"failureMessage" | b"installationFailureMessage",
        Retry = b"retry",
        InlinedBytecodes = b"inlinedBytecodes",
        EntryPoint = b"entryPoint",
        IsDefault = b"isDefault",
        CompileIdSnapshot = b"compileIdSnapshot",
        TargetCode = b"targetCode",
        TargetCodeSize = b"targetCodeSize",
        DataSection = b"dataSection",
        DataSectionAlignment = b"dataSectionAlignment",
        DataSectionPatches = b"dataSectionPatches",
        TotalFrameSize = b"totalFrameSize",
        DeoptRescueSlot = b"deoptRescueSlot",
        Sites = b"sites",
        Assumptions = b"assumptions",
        Methods = b"methods",
        Method = b"method",
        EntryBci = b"entryBCI",
        Id = b"id",
        CompileState = b"compileState",
        HasUnsafeAccess = b"hasUnsafeAccess",
        Arch = b"arch",
        WordKind = b"wordKind",
        ValueKind = b"valueKind",
        PlatformKind = b"platformKind",
        PcOffset = b"pcOffset",
        HandlerPos = b"handlerPos",
        Target = b"target",
        Direct = b"direct",
        DebugInfo = b"debugInfo",
        Reason = b"reason",
        DispatchOffset = b"dispatchOffset",
        Reference = b"reference",
        Constant = b"constant",
        MetaspaceObject = b"metaspaceObject",
        BytecodePosition = b"bytecodePosition",
        ReferenceMap = b"referenceMap",
        VirtualObjectMapping = b"virtualObjectMapping",
        CalleeSaveInfo = b"calleeSaveInfo",
        Objects = b"objects",
        DerivedBase = b"derivedBase",
        SizeInBytes = b"sizeInBytes",
        MaxRegisterSize = b"maxRegisterSize",
        Registers = b"registers",
        Slots = b"slots",
        Reg = b"reg",
        Number = b"number",
        Caller = b"caller",
        Bci = b"bci",
        NumLocals = b"numLocals",
        NumStack = b"numStack",
        NumLocks = b"numLocks",
        Values = b"values",
        SlotKinds = b"slotKinds",
        DuringCall = b"duringCall",
        RethrowException = b"rethrowException",
        Owner = b"owner",
        Slot = b"slot",
        Eliminated = b"eliminated",
        IsAutoBox = b"isAutoBox",
        Context = b"context" | b"receiverType",
        Subtype = b"subtype",
        Impl = b"impl",
        CallSite = b"callSite",
        // The static fields.
        Illegal = b"ILLEGAL",
        NullPointer = b"NULL_POINTER",
        Safepoint = b"SAFEPOINT",
        ImplicitException = b"IMPLICIT_EXCEPTION",
        BeforeBci = b"BEFORE_BCI",
    }
}
