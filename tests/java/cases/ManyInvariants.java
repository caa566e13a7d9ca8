// jdk 17 -Xbatch
// compiles ManyInvariants.evaluate
// A generated polynomial has 256 coefficients. They are far more than there are vector registers.
public class ManyInvariants {
    static void evaluate(int[] from, int[] to) {
        for (int i = 0; i < from.length; i++) {
            int x = from[i], y = x;
            y = y * x + 1001; y = y * x + 1003; y = y * x + 1005; y = y * x + 1007; y = y * x + 1009; y = y * x + 1011; y = y * x + 1013; y = y * x + 1015;
            y = y * x + 1017; y = y * x + 1019; y = y * x + 1021; y = y * x + 1023; y = y * x + 1025; y = y * x + 1027; y = y * x + 1029; y = y * x + 1031;
            y = y * x + 1033; y = y * x + 1035; y = y * x + 1037; y = y * x + 1039; y = y * x + 1041; y = y * x + 1043; y = y * x + 1045; y = y * x + 1047;
            y = y * x + 1049; y = y * x + 1051; y = y * x + 1053; y = y * x + 1055; y = y * x + 1057; y = y * x + 1059; y = y * x + 1061; y = y * x + 1063;
            y = y * x + 1065; y = y * x + 1067; y = y * x + 1069; y = y * x + 1071; y = y * x + 1073; y = y * x + 1075; y = y * x + 1077; y = y * x + 1079;
            y = y * x + 1081; y = y * x + 1083; y = y * x + 1085; y = y * x + 1087; y = y * x + 1089; y = y * x + 1091; y = y * x + 1093; y = y * x + 1095;
            y = y * x + 1097; y = y * x + 1099; y = y * x + 1101; y = y * x + 1103; y = y * x + 1105; y = y * x + 1107; y = y * x + 1109; y = y * x + 1111;
            y = y * x + 1113; y = y * x + 1115; y = y * x + 1117; y = y * x + 1119; y = y * x + 1121; y = y * x + 1123; y = y * x + 1125; y = y * x + 1127;
            y = y * x + 1129; y = y * x + 1131; y = y * x + 1133; y = y * x + 1135; y = y * x + 1137; y = y * x + 1139; y = y * x + 1141; y = y * x + 1143;
            y = y * x + 1145; y = y * x + 1147; y = y * x + 1149; y = y * x + 1151; y = y * x + 1153; y = y * x + 1155; y = y * x + 1157; y = y * x + 1159;
            y = y * x + 1161; y = y * x + 1163; y = y * x + 1165; y = y * x + 1167; y = y * x + 1169; y = y * x + 1171; y = y * x + 1173; y = y * x + 1175;
            y = y * x + 1177; y = y * x + 1179; y = y * x + 1181; y = y * x + 1183; y = y * x + 1185; y = y * x + 1187; y = y * x + 1189; y = y * x + 1191;
            y = y * x + 1193; y = y * x + 1195; y = y * x + 1197; y = y * x + 1199; y = y * x + 1201; y = y * x + 1203; y = y * x + 1205; y = y * x + 1207;
            y = y * x + 1209; y = y * x + 1211; y = y * x + 1213; y = y * x + 1215; y = y * x + 1217; y = y * x + 1219; y = y * x + 1221; y = y * x + 1223;
            y = y * x + 1225; y = y * x + 1227; y = y * x + 1229; y = y * x + 1231; y = y * x + 1233; y = y * x + 1235; y = y * x + 1237; y = y * x + 1239;
            y = y * x + 1241; y = y * x + 1243; y = y * x + 1245; y = y * x + 1247; y = y * x + 1249; y = y * x + 1251; y = y * x + 1253; y = y * x + 1255;
            y = y * x + 1257; y = y * x + 1259; y = y * x + 1261; y = y * x + 1263; y = y * x + 1265; y = y * x + 1267; y = y * x + 1269; y = y * x + 1271;
            y = y * x + 1273; y = y * x + 1275; y = y * x + 1277; y = y * x + 1279; y = y * x + 1281; y = y * x + 1283; y = y * x + 1285; y = y * x + 1287;
            y = y * x + 1289; y = y * x + 1291; y = y * x + 1293; y = y * x + 1295; y = y * x + 1297; y = y * x + 1299; y = y * x + 1301; y = y * x + 1303;
            y = y * x + 1305; y = y * x + 1307; y = y * x + 1309; y = y * x + 1311; y = y * x + 1313; y = y * x + 1315; y = y * x + 1317; y = y * x + 1319;
            y = y * x + 1321; y = y * x + 1323; y = y * x + 1325; y = y * x + 1327; y = y * x + 1329; y = y * x + 1331; y = y * x + 1333; y = y * x + 1335;
            y = y * x + 1337; y = y * x + 1339; y = y * x + 1341; y = y * x + 1343; y = y * x + 1345; y = y * x + 1347; y = y * x + 1349; y = y * x + 1351;
            y = y * x + 1353; y = y * x + 1355; y = y * x + 1357; y = y * x + 1359; y = y * x + 1361; y = y * x + 1363; y = y * x + 1365; y = y * x + 1367;
            y = y * x + 1369; y = y * x + 1371; y = y * x + 1373; y = y * x + 1375; y = y * x + 1377; y = y * x + 1379; y = y * x + 1381; y = y * x + 1383;
            y = y * x + 1385; y = y * x + 1387; y = y * x + 1389; y = y * x + 1391; y = y * x + 1393; y = y * x + 1395; y = y * x + 1397; y = y * x + 1399;
            y = y * x + 1401; y = y * x + 1403; y = y * x + 1405; y = y * x + 1407; y = y * x + 1409; y = y * x + 1411; y = y * x + 1413; y = y * x + 1415;
            y = y * x + 1417; y = y * x + 1419; y = y * x + 1421; y = y * x + 1423; y = y * x + 1425; y = y * x + 1427; y = y * x + 1429; y = y * x + 1431;
            y = y * x + 1433; y = y * x + 1435; y = y * x + 1437; y = y * x + 1439; y = y * x + 1441; y = y * x + 1443; y = y * x + 1445; y = y * x + 1447;
            y = y * x + 1449; y = y * x + 1451; y = y * x + 1453; y = y * x + 1455; y = y * x + 1457; y = y * x + 1459; y = y * x + 1461; y = y * x + 1463;
            y = y * x + 1465; y = y * x + 1467; y = y * x + 1469; y = y * x + 1471; y = y * x + 1473; y = y * x + 1475; y = y * x + 1477; y = y * x + 1479;
            y = y * x + 1481; y = y * x + 1483; y = y * x + 1485; y = y * x + 1487; y = y * x + 1489; y = y * x + 1491; y = y * x + 1493; y = y * x + 1495;
            y = y * x + 1497; y = y * x + 1499; y = y * x + 1501; y = y * x + 1503; y = y * x + 1505; y = y * x + 1507; y = y * x + 1509; y = y * x + 1511;
            to[i] = y;
        }
    }

    public static void main(String[] args) {
        int[] from = new int[64], to = new int[64];
        for (int i = 0; i < from.length; i++) from[i] = i;
        evaluate(from, to);
        int[] expected = to.clone();
        for (int n = 0; n < 20_000; n++) {
            evaluate(from, to);
            if (!java.util.Arrays.equals(to, expected)) throw new AssertionError("wrong at call " + n);
        }
        System.out.println("ok");
    }
}
